import { FRAMEWORKS, type Framework } from "../loops/frameworks.js";
import { Task } from "../loops/task.js";

const { loop } = await FRAMEWORKS[process.argv[2] as Framework]();
const task = new Task(1);
const text = await loop()(task);
console.log(JSON.stringify({ text, total: task.total, megabytes: process.memoryUsage.rss() / 1e6 }));
