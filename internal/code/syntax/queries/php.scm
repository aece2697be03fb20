(function_definition name: (_) @name) @function
(method_declaration name: (_) @name !body) @declaration
(method_declaration name: (_) @name) @method
(class_declaration name: (_) @name) @class
(interface_declaration name: (_) @name) @class
(trait_declaration name: (_) @name) @class
(enum_declaration name: (_) @name) @class
(const_declaration (const_element . (name) @name)) @variable
(property_declaration (property_element (variable_name (name) @name))) @variable
(enum_case name: (_) @name) @variable

(comment) @comment

(namespace_use_declaration) @import
(namespace_use_declaration (namespace_name) @from)
(namespace_use_clause . [(name) (qualified_name)] @from)
(namespace_use_clause [(name) (qualified_name)] @bound .)

; References
(name) @use
(function_call_expression function: [(name) @call (qualified_name (name) @call)])
(member_call_expression name: (name) @call)
(nullsafe_member_call_expression name: (name) @call)
(scoped_call_expression name: (name) @call)
(object_creation_expression [(name) @call (qualified_name (name) @call)])
