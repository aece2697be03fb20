(method name: (_) @name) @function
(singleton_method name: (_) @name) @method
(class name: (_) @name) @class
(module name: (_) @name) @module
(assignment left: (constant) @name) @variable

(comment) @comment

(call !receiver method: (identifier) @_ arguments: (argument_list . (string) @from) (#any-of? @_ "require" "require_relative")) @import

; References
[(identifier) (constant)] @use
(call method: (_) @call)
