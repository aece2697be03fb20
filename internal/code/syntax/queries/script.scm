; What JavaScript and TypeScript share.
(function_declaration name: (_) @name) @function
(generator_function_declaration name: (_) @name) @function
(class_declaration name: (_) @name) @class
(method_definition name: (_) @name) @method
(variable_declarator
  name: (identifier) @name
  value: [(arrow_function body: (_) @body) (function_expression body: (_) @body) (generator_function body: (_) @body)]) @function
(variable_declarator name: (identifier) @name value: (class body: (_) @body)) @class
(pair key: (_) @name value: [(arrow_function body: (_) @body) (function_expression body: (_) @body)]) @method
(assignment_expression
  left: (member_expression) @_
  right: (function_expression name: (_) @name body: (_) @body)
  (#eq? @_ "module.exports")) @function
(assignment_expression
  left: [(identifier) (member_expression)] @name
  right: [(arrow_function body: (_) @body) (function_expression !name body: (_) @body)]) @function
(assignment_expression
  left: [(identifier) (member_expression)] @name
  right: (function_expression name: (_) body: (_) @body)
  (#not-eq? @name "module.exports")) @function
(assignment_expression right: (class name: (_) @name body: (_) @body)) @class
(export_statement "default" @name value: [(arrow_function body: (_) @body) (function_expression body: (_) @body)]) @function
(program (expression_statement (assignment_expression left: (member_expression) @name right: (object)) @variable))
(program (lexical_declaration (variable_declarator name: (identifier) @name) @variable))
(program (variable_declaration (variable_declarator name: (identifier) @name) @variable))
(export_statement (lexical_declaration (variable_declarator name: (identifier) @name) @variable))
(export_statement (variable_declaration (variable_declarator name: (identifier) @name) @variable))

(comment) @comment
(decorator) @attribute

(import_statement source: (_) @from) @import
(export_statement source: (_) @from) @import
(import_clause (identifier) @bound)
(namespace_import (identifier) @bound)
(import_specifier !alias name: (_) @bound)
(import_specifier alias: (_) @bound)
(variable_declarator
  name: [(identifier) @bound (object_pattern [(shorthand_property_identifier_pattern) @bound (pair_pattern value: (identifier) @bound)])]
  value: (call_expression function: (identifier) @_ arguments: (arguments . (string) @from))
  (#eq? @_ "require")) @import

; References
[(identifier) (property_identifier) (private_property_identifier) (shorthand_property_identifier)] @use
(call_expression function: [(identifier) @call (member_expression property: (_) @call)])
(new_expression constructor: [(identifier) @call (member_expression property: (_) @call)])
