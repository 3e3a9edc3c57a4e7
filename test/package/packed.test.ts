// Packing rebuilds `dist/`, so it happens once, and the suites run one after another.

import "./install.js";
import "./commonjs.js";
import "./bundlers.js";
