"""Libraries that change built-ins, and a page that shows whether Pagewire minds."""

from tests.support.bundle import ROOT

FILES = {
    "prototype": "prototype-js-core/prototype.js",
    "mootools": "mootools/lib/mootools-core-1.5.2-server.js",
    "core-js": "core-js-bundle/minified.js",
    "zone": "zone.js/bundles/zone.umd.js",
    "requirejs": "requirejs/require.js",
    "mcp-b-polyfill": "@mcp-b/webmcp-polyfill/dist/index.iife.js",
    "mcp-b-global": "@mcp-b/global/dist/index.iife.js",
    "qiankun": "qiankun/dist/index.umd.min.js",
    "wujie": "wujie/lib/index.js",
}
# What releases that npm does not have, and hand-written helpers, do to a page.
HABITS = {
    "to-json": """
        Array.prototype.toJSON = function () { return "[" + this.join(", ") + "]"; };
        String.prototype.toJSON = Date.prototype.toJSON = function () { return '"' + this + '"'; };
    """,
    "object-prototype": """
        Object.prototype.extend = function (other) { for (var key in other) this[key] = other[key]; return this; };
        "toJSONString clone contains size each keys remove map filter".split(" ").forEach(function (name) {
            Object.prototype[name] = function () { return 1; };
        });
    """,
    "globals": """
        window.JSON = {encode: function () {}, decode: function () {}};
        window.Promise = function (start) { this.then = function () {}; };
        window.Map = window.Set = function () { this.put = function () {}; };
        window.Event = function (event) { this.target = event.target; };
        window.URL = "/api/";
        window.Request = window.Document = window.Window = window.Node = window.Text = function () {};
        const WeakMap = null;
        Date.now = function () { return new Date(); };
    """,
    "methods": """
        (function () {
            var wrong = function () { throw Error("the page's own method ran"); };
            var spoil = function (holder, names) {
                for (var list = names.split(" "), at = 0; at < list.length; at++) holder[list[at]] = wrong;
            };
            spoil(Array, "from");
            spoil(Object, "values entries fromEntries assign");
            spoil(Array.prototype, "entries keys values find includes flat flatMap at reduce some every filter map");
            spoil(String.prototype, "startsWith endsWith includes trim padStart replaceAll repeat");
            spoil(Function.prototype, "bind");
            spoil(HTMLElement.prototype, "remove append prepend");
        })();
    """,
}
OLD = ["prototype", "mootools", "core-js", "zone", "requirejs", *HABITS]

TOOLS = """
<form toolname="note" tooldescription="Save a note." toolautosubmit
      onsubmit="event.preventDefault(); event.respondWith('saved ' + this.words.value + this.kind.value)">
  <input name="words" required><select name="kind"><option>!</option><option>?</option></select><button>Save</button>
</form>
<script>
  document.modelContext.registerTool({
    name: "echo",
    description: "Echo.",
    inputSchema: {type: "object", properties: {list: {type: "array", items: {type: "object"}}}, required: ["list"]},
    execute: function (input) {
      var own = input.list instanceof Array && input.list[0] instanceof Object;
      return {own: own, list: input.list, day: new Date(0)};
    },
  });
</script>
"""
ECHO = {"own": True, "list": [{"a": [1, "二"]}], "day": "1970-01-01T00:00:00.000Z"}


def library(site, name):
    """The tag of a library that `site` now serves."""
    source = HABITS.get(name) or (ROOT / "node_modules" / FILES[name]).read_text("utf-8")
    return f'<script src="{site.add(f"/{name}.js", source)}"></script>'
