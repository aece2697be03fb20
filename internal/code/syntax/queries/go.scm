(function_declaration name: (_) @name) @function
(method_declaration
  receiver: (parameter_list (parameter_declaration type: [
    (type_identifier) @owner
    (generic_type type: (_) @owner)
    (pointer_type [(type_identifier) @owner (generic_type type: (_) @owner)])]))
  name: (_) @name) @method
(type_spec name: (_) @name type: [(struct_type) (interface_type)]) @class
(type_spec name: (_) @name) @type
(type_alias name: (_) @name) @type
(method_elem name: (_) @name) @declaration
(const_spec (identifier) @name) @variable
(var_spec (identifier) @name) @variable

(comment) @comment

(import_spec path: (_) @from) @import
(import_spec name: (package_identifier) @bound)
(import_spec !name path: (_) @bound)

; References
[(identifier) (type_identifier) (field_identifier) (package_identifier)] @use
(call_expression function: [(identifier) @call (selector_expression field: (_) @call)])
(composite_literal type: [(type_identifier) @call (qualified_type name: (_) @call)])
