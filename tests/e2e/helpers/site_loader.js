// node site_loader.js SITE: runs a static site's loader, on the calls that standard input lists.
"use strict";
const fs = require("fs");
const path = require("path");
const vm = require("vm");

const run = (name) => vm.runInThisContext(fs.readFileSync(path.join(process.argv[2], name), "utf8"));
globalThis.window = globalThis;
globalThis.document = {
  createElement: () => ({ remove() {} }),
  head: {
    append(script) {
      if (!fs.existsSync(path.join(process.argv[2], script.src))) return script.onerror();
      run(script.src);
      return script.onload();
    },
  },
};
["source.js", "data.js", "units.js"].forEach(run);

const answers = JSON.parse(fs.readFileSync(0, "utf8")).map(([name, ...values]) =>
  window.pawlData[name](...values).catch((error) => ({ error: error.message })),
);
Promise.all(answers).then((all) => console.log(JSON.stringify(all)));
