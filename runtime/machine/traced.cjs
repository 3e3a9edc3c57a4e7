// This never runs. The webpack build of Next.js reads it, and copies what it names into its standalone output.

const { join } = require("node:path");

exports.sandbox = join(__dirname, "sandbox");
exports.driver = () => require("@photostructure/sqlite");
exports.addons = join(__dirname, "../../@photostructure/sqlite/prebuilds");
