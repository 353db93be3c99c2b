// Where the page begins when `sortal serve` hosts it.

import { serverAt } from "./server.js";
import { start } from "./start.js";

// A link from the researcher differs only after its #, and a browser would not load it anew.
addEventListener("hashchange", () => location.reload());

start(serverAt(new URL(location.href), (...request) => fetch(...request)));
