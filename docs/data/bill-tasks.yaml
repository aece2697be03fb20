# The 24 tasks on which the bill is measured: commits of 2026 from eight public repositories.
#
# A model chose the commits by reading each log, and wrote every statement after reading the commit and its tests.
# The halves come from the first shuffle by Python's random.Random(2026) that splits every repository, kind and
# language, and the commits that change six or more source files, as evenly as their counts allow.
#
# To remake a task, run the command below in a clone, and replace the row's problem_statement with the one here:
#
#   twa bench make --revisions COMMIT --commits 1 --environments environments.yaml -o tasks.jsonl
#
# The tests ran on Python 3.12 with pytest 9.0.2, Go 1.26, and Node.js 24 with Vitest 4. The tests in rou3's
# test/bench are left out, because they hold the bundle to the reference patch's size. So are tests that
# depend on timing: click's of the pager, and echo's of starting servers, proxies, time-outs and rate limits.

- repo: pallets/click
  commit: 7a0a3447f6ddd2c15438c5d098e289323f9f9556
  kind: refactoring
  half: test
  statement: |
    Several helpers in click.utils were never meant to be public: LazyFile, KeepOpenFile, make_default_short_help,
    PacifyFlushWrapper and safecall. Make them private by giving each a leading underscore, and update all their uses.
    The old names should still work from click.utils, with a DeprecationWarning, until Click 9.0.

    Also deprecate click.get_binary_stream and click.get_text_stream: getting them from the top-level package should
    warn in the same way. Importing those two from click.utils stays silent for now.
- repo: pallets/click
  commit: 831c8f0948af519e45b90801d7430ff25451f972
  kind: feature
  half: tune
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
  half: test
  statement: |
    An option with show_default="custom" shows "(custom)" in the help in place of its real default, but with
    prompt=True the prompt still shows the real value. Prompts should support the string too, as in
    "Name [(custom)]: ", both for options and when click.prompt() is called directly.
- repo: pallets/click
  commit: 0551bf53588ae87f462d336f24f853a156fefe3a
  kind: fix
  half: tune
  statement: |
    A command with options_metavar="" and no parameters prints a blank line where the usage line of --help should be.
    I expect "Usage: cli", with no trailing space. The same goes for a custom or styled prefix, and for a program name
    that is too long for the width: just the one line.
- repo: pallets/flask
  commit: c17f379390731543eea33a570a47bd4ef76a54fa
  kind: refactoring
  half: tune
  statement: |
    Session access is tracked by overriding a few dict methods, so `"user" in session` and len(session) go unnoticed and
    the response lacks Vary: Cookie. Move the tracking to the request context, so that it works for any session class.
    The context should keep the object in `_session`, and its `session` should mark it as accessed whenever it is read.
    Remove the tracking from the session classes. Flask's own handling of a request, rendering a template included, must
    not count as an access.
- repo: pypa/packaging
  commit: 905c90c1eb8c77dede11899194ca4b0f5eaf188d
  kind: feature
  half: test
  statement: |
    PEP 425 says that the parts of a compressed tag set are sorted, but we accept foo-1.0-py3.py2-none-any.whl. Many
    wheels on PyPI are like that, so the check has to be opt-in. Add a keyword-only validate_order=False to parse_tag
    and parse_wheel_filename. When it is set, parse_tag raises a new public UnsortedTagsError, a ValueError whose message
    says that the component is "not in sorted order", and parse_wheel_filename raises InvalidWheelFilename.
- repo: pypa/packaging
  commit: c5b253b24ba5d4c242a73ff19b02ef0833ba5859
  kind: fix
  half: tune
  statement: |
    parse_wheel_filename("foo-1.0--none-any.whl") succeeds and returns a tag with an empty interpreter. So do an empty
    ABI or platform, and an empty member of a compressed set, as in "py3.-none-any". These should be an
    InvalidWheelFilename. Parsing such a tag directly should raise a new packaging.tags.InvalidTag, a ValueError with
    "empty component" in its message.
- repo: pypa/packaging
  commit: 0a85b41e24c9b55b83f05ae696d73e8294a5b094
  kind: fix
  half: test
  statement: |
    Turning a marker into a string can change its meaning. This one is false on Python 3.12 on macOS, but after a round
    trip through str() it is true:

        python_version < "3.10" and ((sys_platform == "linux" or sys_platform == "darwin"))
- repo: urfave/cli
  commit: 1efb810631204eba16b2fed9d5255b9c247b5dbd
  kind: feature
  half: test
  statement: |
    I want to validate arguments for a whole tree of commands in one place. Add an optional ArgValidator field to
    Command, of a new type ArgValidatorFunc that takes the context and the command and returns an error. It runs before
    Before and Action, and an error stops the command as one from Before would. A subcommand without its own validator
    uses that of its nearest ancestor; only one validator runs.
- repo: urfave/cli
  commit: ba1a59399f205f62807f110bb3f7f0ef4f53e47c
  kind: feature
  half: tune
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
  half: tune
  statement: |
    I list the same *StringFlag, which is Required and has Sources: EnvVars("APP_RESULT"), in the Flags of both the root
    command and a subcommand. When I set the variable and run the subcommand, the value from the environment is lost.
    It should be seen in the root's Before and in the subcommand's Action, and IsSet should be true on both commands.
- repo: urfave/cli
  commit: 6dc4371ca6afa00474068e9d62285f8741da4ade
  kind: fix
  half: test
  statement: |
    My root command's Before puts a client into the context, and a nested subcommand's ShellComplete needs it to list
    its candidates. During shell completion it is missing, because no Before is run. Completion should get the context
    that the Before hooks set up, from the root down, as an action does, and should stop if one of them fails.
- repo: labstack/echo
  commit: 22e4b71109ef072ef011a489066ec662ca9565b2
  kind: refactoring
  half: test
  statement: |
    With no IPExtractor configured, Context.RealIP trusts X-Forwarded-For and X-Real-IP, which anyone can spoof. Move
    that logic out into a new LegacyIPExtractor(), which returns an IPExtractor that people can opt into, and let RealIP
    default to just the host of the remote address. The extractor should behave as the old default did, except that it
    also strips the brackets from a lone IPv6 address in X-Forwarded-For.
- repo: labstack/echo
  commit: abbb92edbb1fdeeee5fb354e875320b3b131dfd5
  kind: feature
  half: tune
  statement: |
    Add first-class support for the HTTP QUERY method (RFC 10008): a QUERY constant, Echo.QUERY and Group.QUERY. The
    router should treat it like the other methods that it knows, Allow header included, and Bind should take URL query
    parameters for it as it does for GET.
- repo: labstack/echo
  commit: 48128ab391f2ec9ea9679d59a472a97edaa08160
  kind: fix
  half: test
  statement: |
    I serve a single-page app with the static middleware in HTML5 mode. When my handler for /api/users/:id returns a
    404 "user not found", the client gets index.html with a 200. A handler's own 404 should reach the client. Paths that
    match no route should still get the index, also when the middleware is on a group.
- repo: spf13/pflag
  commit: 75568a5a6689c27d55286707e5d2831da6506cc6
  kind: refactoring
  half: tune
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
  half: test
  statement: |
    In the standard flag package, a custom Value whose IsBoolFlag() returns true needs no argument. With pflag, --name
    and -n fail with "flag needs an argument" unless I set NoOptDefVal myself. They should set it to "true". The help
    should show such a flag, whose Type() is say "custom-bool", as "--name[=true]", with no type name, and should not
    mention a default that is false or empty.
- repo: eemeli/yaml
  commit: b4fe89a1f08a0dd3eb1229bea43ae13bd9822fe9
  kind: refactoring
  half: tune
  statement: |
    For the next major version, rename a document's `contents` property to `value`, with no alias left behind. Update
    the source, its error messages, the tests and the docs.
- repo: eemeli/yaml
  commit: c7de1b15c5289549d538f4cba34587235e034db7
  kind: refactoring
  half: test
  statement: |
    Collection tags have two ways to build a node from a JS value: their createNode(), or a static from() on their
    nodeClass. Keep only the first. Make createNode() required for collection tags, give one to each built-in collection
    tag, and drop the fallback. Rename the static from() of YAMLMap and YAMLSeq to create(), which subclasses must still
    be able to use; the set and ordered map classes need none of their own. This is a breaking change, so leave no
    aliases, and update the docs on custom tags.
- repo: eemeli/yaml
  commit: 79af840c9de2db51ce70976646b71e6865177252
  kind: feature
  half: test
  statement: |
    Add a trailingComma option for stringifying, off by default. When it is on, the last entry of a flow map or flow
    sequence gets a comma if the collection is written over several lines, whatever the reason: its width, a comment, a
    blank line or a multi-line entry. The comma goes before the entry's comment. A collection that fits on one line gets
    none, and the option must not change which collections fit.
- repo: eemeli/yaml
  commit: bf03c0cb1ee997c56ed85c70f56c73e05b1cc001
  kind: fix
  half: tune
  statement: |
    String(parseDocument('gitsha: 61e9540')) gives 'gitsha: .inf', which destroys our commit hash. A number that
    overflows should be written back as it was in the source, negative ones too, and so should 6_1e9540 in YAML 1.1.
    If the node's value has since been changed so that the source no longer stands for it, write the new value. The same
    should hold for custom tags that call stringifyNumber(node). A literal .inf, -.inf or .nan stays as it is.
- repo: h3js/rou3
  commit: 8dfaa482472f1d5800ffb158d6cd722c4db5ff0e
  kind: feature
  half: tune
  statement: |
    Support hyphens in the names of route parameters. With the route /users/:user-id/posts/:post-id, the path
    /users/abc/posts/456 should give the params "user-id" and "post-id", from both findRoute and the compiled router.
- repo: h3js/rou3
  commit: 39b0e9b79585cea3871629a2aa23d4e693b276fb
  kind: fix
  half: test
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
  half: tune
  statement: |
    findAllRoutes and the compiled router with matchAll disagree with findRoute, and with each other:

    - Constraints are ignored: /user/:id(\d+) is returned for /user/abc, and /*.png for /logo.jpg.
    - /:id/** is returned for /, although :id is required, and /(\d+)/** crashes on that path.
    - With /foo/* and either /foo/:id or /foo/:id(\d+), the path /foo should give only /foo/*, whichever was added first.

    Both should return the same routes in the same order. For /:id/** and /:id/**:rest, added in that order, /a/b should
    give both in that order.
