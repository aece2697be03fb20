; What C++ adds to c.scm.
(class_specifier name: (_) @name body: (_)) @class
(namespace_definition name: (_) @name) @module
(alias_declaration name: (_) @name) @type
(concept_definition name: (_) @name) @type
(declaration declarator: (reference_declarator (function_declarator)) @declarator) @declaration
(field_declaration
  declarator: [(function_declarator) (pointer_declarator declarator: (function_declarator)) (reference_declarator (function_declarator))] @declarator) @declaration
(field_declaration declarator: (_) @declarator default_value: (_)) @variable

(using_declaration (qualified_identifier) @from @bound) @import

; References
(namespace_identifier) @use
(call_expression function: [(qualified_identifier name: (identifier) @call) (template_function name: (_) @call)])
(new_expression type: (type_identifier) @call)
