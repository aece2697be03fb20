(function_item name: (_) @name) @function
(function_signature_item name: (_) @name) @declaration
(struct_item name: (_) @name) @class
(enum_item name: (_) @name) @class
(union_item name: (_) @name) @class
(trait_item name: (_) @name) @class
(type_item name: (_) @name) @type
(mod_item name: (_) @name body: (_)) @module
(impl_item type: (reference_type type: (_) @name)) @impl
(impl_item type: [(type_identifier) (generic_type) (scoped_type_identifier) (primitive_type) (tuple_type) (array_type) (unit_type) (pointer_type) (function_type)] @name) @impl
(impl_item type: (dynamic_type trait: (_) @name)) @impl
(const_item name: (_) @name) @variable
(static_item name: (_) @name) @variable
(macro_definition name: (_) @name) @macro

[(line_comment) (block_comment)] @comment
(attribute_item) @attribute

(use_declaration) @import
(use_declaration argument: [(identifier) (scoped_identifier)] @from @bound)
(use_declaration argument: [(scoped_use_list path: (_) @from) (use_as_clause path: (_) @from) (use_wildcard (_) @from)])
(use_list [(identifier) (scoped_identifier)] @bound)
(scoped_use_list path: (_) @bound list: (use_list (self)))
(use_as_clause alias: (_) @bound)

; References
[(identifier) (type_identifier) (field_identifier)] @use
(call_expression function: [(identifier) @call (field_expression field: (_) @call) (scoped_identifier name: (_) @call)])
(generic_function function: [(identifier) @call (field_expression field: (_) @call) (scoped_identifier name: (_) @call)])
(macro_invocation macro: (identifier) @call)
(struct_expression name: (type_identifier) @call)
