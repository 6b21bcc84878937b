/** What every page loads. The editor, the views and Python follow only when the reader shows intent. */
import "./styles/fonts.css";
import "./styles/index.css";
import "./lesson/index.ts";
import { LessonExample } from "./elements/example.ts";
import { LessonSandbox } from "./elements/sandbox.ts";

customElements.define("lesson-example", LessonExample);
customElements.define("lesson-sandbox", LessonSandbox);
