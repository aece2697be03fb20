(function_definition name: (identifier) @name) @function
(class_definition name: (identifier) @name) @class
(type_alias_statement left: (type [(identifier) @name (generic_type (identifier) @name)])) @type
(assignment left: [(identifier) @name (pattern_list (identifier) @name)]) @variable

(comment) @comment
(block . (expression_statement . (string) .) @docstring)

[(import_statement) (import_from_statement) (future_import_statement)] @import
(import_statement name: (dotted_name . (identifier) @bound) @from)
(import_statement name: (aliased_import name: (_) @from))
(import_from_statement module_name: (_) @from)
(import_from_statement name: (dotted_name) @bound)
(aliased_import alias: (_) @bound)

; References
(identifier) @use
(call function: [(identifier) @call (attribute attribute: (identifier) @call)])
