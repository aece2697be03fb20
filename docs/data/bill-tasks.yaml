# The 36 tasks for tuning twa and measuring the bill: commits of 2026 from eight public repositories.
#
# A model chose the commits by reading each log, and wrote every statement after reading the commit and its tests.
#
# - tune: 24 tasks. They were split in two at random, to hold one half out, but both halves were then used for tuning.
# - test: 12 tasks, chosen afterwards from the same repositories, before any agent was run on them. There are four in
#   each language. Commits were passed over if their tests were slow or required the reference patch's generated code.
#   All three refactorings are from one repository.
#
# To remake a task, run the command below in a clone, and replace the row's problem_statement with the one here:
#
#   twa bench make --revisions COMMIT --commits 1 --environments environments.yaml -o tasks.jsonl
#
# The tests ran on Python 3.12 with pytest 9.0.2, Go 1.26, and Node.js 24 with Vitest 4. The tests in rou3's
# test/bench are left out, because they hold the bundle to the reference patch's size. So are tests that
# depend on timing: click's of the pager, and echo's of starting servers, proxies, time-outs and rate limits.
# The test set also leaves out rou3's tests of the pattern (.*)*, some of which require a known failure.

- repo: pallets/click
  commit: 7a0a3447f6ddd2c15438c5d098e289323f9f9556
  kind: refactoring
  set: tune
  statement: |
    Several helpers in click.utils were never meant to be public: LazyFile, KeepOpenFile, make_default_short_help,
    PacifyFlushWrapper and safecall. Make them private by giving each a leading underscore, and update all their uses.
    The old names should still work from click.utils, with a DeprecationWarning, until Click 9.0.

    Also deprecate click.get_binary_stream and click.get_text_stream: getting them from the top-level package should
    warn in the same way. Importing those two from click.utils stays silent for now.
- repo: pallets/click
  commit: 831c8f0948af519e45b90801d7430ff25451f972
  kind: feature
  set: tune
  statement: |
    Suggest close matches for a misspelled subcommand, as we already do for options. Add a public click.NoSuchCommand
    usage error for it. With commands push, declare and refine, "pause" should give

        No such command 'pause'. Did you mean 'push'?

    and "decline" should give

        No such command 'decline'. (Did you mean one of: 'declare', 'refine'?)

    Reword the error for unknown options to match, quotes included: No such option '--cat'. Did you mean '--count'?
- repo: pallets/click
  commit: 607316f9dea85ee81f8a215f5d5ae20f7f4fff71
  kind: feature
  set: tune
  statement: |
    An option with show_default="custom" shows "(custom)" in the help in place of its real default, but with
    prompt=True the prompt still shows the real value. Prompts should support the string too, as in
    "Name [(custom)]: ", both for options and when click.prompt() is called directly.
- repo: pallets/click
  commit: 0551bf53588ae87f462d336f24f853a156fefe3a
  kind: fix
  set: tune
  statement: |
    A command with options_metavar="" and no parameters prints a blank line where the usage line of --help should be.
    I expect "Usage: cli", with no trailing space. The same goes for a custom or styled prefix, and for a program name
    that is too long for the width: just the one line.
- repo: pallets/flask
  commit: c17f379390731543eea33a570a47bd4ef76a54fa
  kind: refactoring
  set: tune
  statement: |
    Session access is tracked by overriding a few dict methods, so `"user" in session` and len(session) go unnoticed and
    the response lacks Vary: Cookie. Move the tracking to the request context, so that it works for any session class.
    The context should keep the object in `_session`, and its `session` should mark it as accessed whenever it is read.
    Remove the tracking from the session classes. Flask's own handling of a request, rendering a template included, must
    not count as an access.
- repo: pypa/packaging
  commit: 905c90c1eb8c77dede11899194ca4b0f5eaf188d
  kind: feature
  set: tune
  statement: |
    PEP 425 says that the parts of a compressed tag set are sorted, but we accept foo-1.0-py3.py2-none-any.whl. Many
    wheels on PyPI are like that, so the check has to be opt-in. Add a keyword-only validate_order=False to parse_tag
    and parse_wheel_filename. When it is set, parse_tag raises a new public UnsortedTagsError, a ValueError whose message
    says that the component is "not in sorted order", and parse_wheel_filename raises InvalidWheelFilename.
- repo: pypa/packaging
  commit: c5b253b24ba5d4c242a73ff19b02ef0833ba5859
  kind: fix
  set: tune
  statement: |
    parse_wheel_filename("foo-1.0--none-any.whl") succeeds and returns a tag with an empty interpreter. So do an empty
    ABI or platform, and an empty member of a compressed set, as in "py3.-none-any". These should be an
    InvalidWheelFilename. Parsing such a tag directly should raise a new packaging.tags.InvalidTag, a ValueError with
    "empty component" in its message.
- repo: pypa/packaging
  commit: 0a85b41e24c9b55b83f05ae696d73e8294a5b094
  kind: fix
  set: tune
  statement: |
    Turning a marker into a string can change its meaning. This one is false on Python 3.12 on macOS, but after a round
    trip through str() it is true:

        python_version < "3.10" and ((sys_platform == "linux" or sys_platform == "darwin"))
- repo: urfave/cli
  commit: 1efb810631204eba16b2fed9d5255b9c247b5dbd
  kind: feature
  set: tune
  statement: |
    I want to validate arguments for a whole tree of commands in one place. Add an optional ArgValidator field to
    Command, of a new type ArgValidatorFunc that takes the context and the command and returns an error. It runs before
    Before and Action, and an error stops the command as one from Before would. A subcommand without its own validator
    uses that of its nearest ancestor; only one validator runs.
- repo: urfave/cli
  commit: ba1a59399f205f62807f110bb3f7f0ef4f53e47c
  kind: feature
  set: tune
  statement: |
    We generate JSON Schemas from our commands, and need to ask a flag for its type. Add two optional interfaces,
    SchemaTyper with SchemaType() string and SchemaItemsTyper with SchemaItemsType() string, and have every built-in
    flag implement both, the bool with an inverse included.

    SchemaType is "boolean", "integer", "number", "string" (durations and timestamps too), "array" for slices or
    "object" for maps. It is empty where nothing fits, as for generic flags and those taken from the standard library.
    SchemaItemsType is the type of a slice flag's elements, and is empty for any other flag.
- repo: urfave/cli
  commit: 83e07cd00212b2bef31d7042fe56e6dec93e6d81
  kind: fix
  set: tune
  statement: |
    I list the same *StringFlag, which is Required and has Sources: EnvVars("APP_RESULT"), in the Flags of both the root
    command and a subcommand. When I set the variable and run the subcommand, the value from the environment is lost.
    It should be seen in the root's Before and in the subcommand's Action, and IsSet should be true on both commands.
- repo: urfave/cli
  commit: 6dc4371ca6afa00474068e9d62285f8741da4ade
  kind: fix
  set: tune
  statement: |
    My root command's Before puts a client into the context, and a nested subcommand's ShellComplete needs it to list
    its candidates. During shell completion it is missing, because no Before is run. Completion should get the context
    that the Before hooks set up, from the root down, as an action does, and should stop if one of them fails.
- repo: labstack/echo
  commit: 22e4b71109ef072ef011a489066ec662ca9565b2
  kind: refactoring
  set: tune
  statement: |
    With no IPExtractor configured, Context.RealIP trusts X-Forwarded-For and X-Real-IP, which anyone can spoof. Move
    that logic out into a new LegacyIPExtractor(), which returns an IPExtractor that people can opt into, and let RealIP
    default to just the host of the remote address. The extractor should behave as the old default did, except that it
    also strips the brackets from a lone IPv6 address in X-Forwarded-For.
- repo: labstack/echo
  commit: abbb92edbb1fdeeee5fb354e875320b3b131dfd5
  kind: feature
  set: tune
  statement: |
    Add first-class support for the HTTP QUERY method (RFC 10008): a QUERY constant, Echo.QUERY and Group.QUERY. The
    router should treat it like the other methods that it knows, Allow header included, and Bind should take URL query
    parameters for it as it does for GET.
- repo: labstack/echo
  commit: 48128ab391f2ec9ea9679d59a472a97edaa08160
  kind: fix
  set: tune
  statement: |
    I serve a single-page app with the static middleware in HTML5 mode. When my handler for /api/users/:id returns a
    404 "user not found", the client gets index.html with a 200. A handler's own 404 should reach the client. Paths that
    match no route should still get the index, also when the middleware is on a group.
- repo: spf13/pflag
  commit: 75568a5a6689c27d55286707e5d2831da6506cc6
  kind: refactoring
  set: tune
  statement: |
    A bad flag value shows users the standard library's internals, such as 'strconv.ParseBool: parsing "x": invalid
    syntax'. Replace that part of the error with a plain hint, for every size of each scalar type:

    - bool: must be true or false
    - signed integers: must be an integer
    - unsigned integers: must be a non-negative integer
    - floats: must be a number
    - duration: must be a duration like "30s" or "5m"

    Leave counts, slices and maps as they are.
- repo: spf13/pflag
  commit: ad27a401853e78fbd8025291e61fe703cfdaea98
  kind: fix
  set: tune
  statement: |
    In the standard flag package, a custom Value whose IsBoolFlag() returns true needs no argument. With pflag, --name
    and -n fail with "flag needs an argument" unless I set NoOptDefVal myself. They should set it to "true". The help
    should show such a flag, whose Type() is say "custom-bool", as "--name[=true]", with no type name, and should not
    mention a default that is false or empty.
- repo: eemeli/yaml
  commit: b4fe89a1f08a0dd3eb1229bea43ae13bd9822fe9
  kind: refactoring
  set: tune
  statement: |
    For the next major version, rename a document's `contents` property to `value`, with no alias left behind. Update
    the source, its error messages, the tests and the docs.
- repo: eemeli/yaml
  commit: c7de1b15c5289549d538f4cba34587235e034db7
  kind: refactoring
  set: tune
  statement: |
    Collection tags have two ways to build a node from a JS value: their createNode(), or a static from() on their
    nodeClass. Keep only the first. Make createNode() required for collection tags, give one to each built-in collection
    tag, and drop the fallback. Rename the static from() of YAMLMap and YAMLSeq to create(), which subclasses must still
    be able to use; the set and ordered map classes need none of their own. This is a breaking change, so leave no
    aliases, and update the docs on custom tags.
- repo: eemeli/yaml
  commit: 79af840c9de2db51ce70976646b71e6865177252
  kind: feature
  set: tune
  statement: |
    Add a trailingComma option for stringifying, off by default. When it is on, the last entry of a flow map or flow
    sequence gets a comma if the collection is written over several lines, whatever the reason: its width, a comment, a
    blank line or a multi-line entry. The comma goes before the entry's comment. A collection that fits on one line gets
    none, and the option must not change which collections fit.
- repo: eemeli/yaml
  commit: bf03c0cb1ee997c56ed85c70f56c73e05b1cc001
  kind: fix
  set: tune
  statement: |
    String(parseDocument('gitsha: 61e9540')) gives 'gitsha: .inf', which destroys our commit hash. A number that
    overflows should be written back as it was in the source, negative ones too, and so should 6_1e9540 in YAML 1.1.
    If the node's value has since been changed so that the source no longer stands for it, write the new value. The same
    should hold for custom tags that call stringifyNumber(node). A literal .inf, -.inf or .nan stays as it is.
- repo: h3js/rou3
  commit: 8dfaa482472f1d5800ffb158d6cd722c4db5ff0e
  kind: feature
  set: tune
  statement: |
    Support hyphens in the names of route parameters. With the route /users/:user-id/posts/:post-id, the path
    /users/abc/posts/456 should give the params "user-id" and "post-id", from both findRoute and the compiled router.
- repo: h3js/rou3
  commit: 39b0e9b79585cea3871629a2aa23d4e693b276fb
  kind: fix
  set: tune
  statement: |
    Empty segments in route patterns are handled inconsistently.

    A route added as /a// or /a/// matches different paths in findRoute, findAllRoutes and the compiled router. It should
    be just the same route as /a, and be removable by the form in which it was added. Lookups should stay as they are:
    the paths /a, /a/ and /a// reach that route, and /a/// does not.

    An empty segment in the middle is real: the router matches the route /a//b only to the path /a//b. But
    routeToRegExp("/a//b") matches /a/b and not /a//b. It should agree with the router, for /a//:id as well.
- repo: h3js/rou3
  commit: f4980d93c4ac1701ba7844d80dd5e93237442700
  kind: fix
  set: tune
  statement: |
    findAllRoutes and the compiled router with matchAll disagree with findRoute, and with each other:

    - Constraints are ignored: /user/:id(\d+) is returned for /user/abc, and /*.png for /logo.jpg.
    - /:id/** is returned for /, although :id is required, and /(\d+)/** crashes on that path.
    - With /foo/* and either /foo/:id or /foo/:id(\d+), the path /foo should give only /foo/*, whichever was added first.

    Both should return the same routes in the same order. For /:id/** and /:id/**:rest, added in that order, /a/b should
    give both in that order.
- repo: pallets/click
  commit: 684b3f5b5150761ec1c930bef300eb6169f483d8
  kind: feature
  set: test
  statement: |
    Let arguments take help= as options do. --help should list the arguments that have it, each by its metavar, in a
    "Positional arguments:" section before "Options:", and leave the section out if there are none. The text is dedented
    like an option's, and is in to_info_dict(). A deprecated argument gets the same label as a deprecated option, and is
    listed with just that label if it has no help.
- repo: pallets/click
  commit: 9f9b149ea30287b4977b800a024ee68144b8c869
  kind: feature
  set: test
  statement: |
    People keep asking for more variables in version_option's message: a file path, the Python version, git metadata.
    Leave that decorator as it is, and add a public click.custom_version_option(callback, *param_decls, **kwargs) beside
    it. The callback gets the context and returns the whole text to print. In all else, its default name included, it
    should behave like version_option.
- repo: pallets/flask
  commit: fbb6f0bc4c60a0bada0e03c3480d0ccf30a3c1df
  kind: fix
  set: test
  statement: |
    When one teardown function raises, the ones after it are skipped, so my database connection is never closed. Every
    teardown function and teardown signal should run, and the context should be popped, whatever fails.

    Raise the errors afterwards, as an exception group "Errors during context teardown". It holds a group "Errors during
    request teardown" and then a group "Errors during app teardown", for each stage that had any. Before Python 3.11,
    raise the first error.
- repo: pypa/packaging
  commit: 58aaa7fbe800087a7b7fca08e4d4a304f37c3178
  kind: fix
  set: test
  statement: |
    On a Python built from an untagged commit, python_full_version is something like "3.15.0a8+". Markers cope with
    that, but Pylock.select() fails for a lock file with requires-python ">=3.12", which that Python should satisfy.
- repo: urfave/cli
  commit: 6021fc8a8afc8f51b8304099f9a2c5ffecb26a3f
  kind: fix
  set: test
  statement: |
    My command has a Version, and a BoolFlag "verbose" with the alias "v". Running it with -v prints the version and
    never calls my action. A flag that I define should win over the built-in one.
- repo: urfave/cli
  commit: 11b3f894480106cf4f3e34f01078286912e30b72
  kind: feature
  set: test
  statement: |
    A missing required argument should be a usage error, just as a missing required flag is: it goes to OnUsageError if
    there is one, and otherwise prints "Incorrect Usage:" and the help. Check before any argument's value or destination
    is touched, and report all that are missing at once. Mirror the error for flags with an errRequiredArguments that
    has a missingArguments field, and reads

        Required argument "second" not set
        Required arguments "first, second" not set
- repo: labstack/echo
  commit: 1f3ef29366166d60b02b13ad9e9c56fbcb6635ab
  kind: fix
  set: test
  statement: |
    c.JSON(201, v) sends the 201 even when v cannot be serialized, as with a NaN, so the error handler can no longer
    answer with a 500. Nothing should reach the client until serializing has succeeded, also when a middleware has set a
    response writer that does not wrap ours.

    UnwrapResponse's error for such a writer is misleading too. Append " or unwrap to *echo.Response" to it.
- repo: labstack/echo
  commit: 39f61ef3ba3bb1360717b89783ce1cadade08928
  kind: feature
  set: test
  statement: |
    Add an opt-in error handler for RFC 9457, ProblemDetailsHTTPErrorHandler(exposeError bool), which answers with a new
    MIMEApplicationProblemJSON. Like the default handler, it sends no body for HEAD and leaves a committed response alone.

    The body is a new ProblemError with Type, Title, Status, Detail and Instance, in that order, the last two left out
    when empty. The first three default to "about:blank", the status text and 500. A *ProblemError is itself an error
    with a StatusCode(), and reads "code=418, message=Title: Detail", or without ": Detail" if there is none.

    Handlers can return one, or an error that implements ProblemErrorer, whose ProblemError() returns one, or nil for
    the defaults. Any other error keeps its status code. The detail of an HTTPError is its message, and with exposeError
    also the error that it wraps, joined by ": " if there are both. Other errors have a detail only with exposeError.
- repo: eemeli/yaml
  commit: 2fb85c55f6d91b6c8cc5bf206b786eae73ac4315
  kind: refactoring
  set: test
  statement: |
    For the next major version, get() and getIn() on documents and collections should always return nodes, and never
    unwrap a scalar. Drop their keepScalar argument, and update the types and the callers. On a set, get() loses its
    keepPair argument and returns the member's node, not its pair.
- repo: eemeli/yaml
  commit: b1f4c469a31a1ce24e5901fcfabedec09a12e1f3
  kind: refactoring
  set: test
  statement: |
    Nodes have two ways to become JS values, toJSON() and toJS(). Keep only the second. Every node and pair should have a
    toJS(doc, ctx?), which takes the conversion context in place of options, and which custom collections override as
    they did toJSON(). A map's keeps the third argument for the type of the result, and a scalar's works without a
    document. Documents keep both methods and their options. This is a breaking change, so leave no aliases, and update
    the docs.
- repo: eemeli/yaml
  commit: d9c1921ebf7e5fe48cd0e00d664280b8e9f64660
  kind: refactoring
  set: test
  statement: |
    Now that collections are arrays, drop add() from them and from Document, and override push() in its place. It takes
    any number of items and returns the new length.

    - A sequence wraps plain values in nodes.
    - A map or ordered map throws a TypeError for anything but a pair, and an error for a key that it already has. It
      respects sortMapEntries, and set() still overwrites.
    - A set takes values or pairs, and ignores those that it already has.

    Parsing must behave as before. Also let a sequence's set() take a negative index, counted from the end. This is a
    breaking change, so leave no aliases, and update the docs.
- repo: h3js/rou3
  commit: baf2c87b36cadc74282f4bda75a3e13a31f9e517
  kind: fix
  set: test
  statement: |
    Dots in regex constraints get mangled. The route /blog/:slug(\d+\.\d+) does not match /blog/1.2, and in /foo/(.*) the
    dot matches only a literal dot. What is inside a constraint should be kept exactly as written, by the router and by
    routeToRegExp, while a dot outside one stays literal.
