import { render } from "preact";
import { Playground } from "./shell/playground.js";

render(<Playground />, document.body);
