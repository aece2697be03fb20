(function_definition declarator: (_) @declarator) @function
(struct_specifier name: (_) @name body: (_)) @class
(union_specifier name: (_) @name body: (_)) @class
(enum_specifier name: (_) @name body: (_)) @class
(type_definition declarator: (_) @declarator) @type
(declaration declarator: [(function_declarator) (pointer_declarator declarator: (function_declarator))] @declarator) @declaration
(declaration declarator: (_) @declarator) @variable
(preproc_def name: (_) @name value: (_)) @variable
(preproc_function_def name: (_) @name) @macro

(comment) @comment

(preproc_include path: (_) @from) @import

; References
[(identifier) (type_identifier) (field_identifier)] @use
(call_expression function: [(identifier) @call (field_expression field: (_) @call)])
