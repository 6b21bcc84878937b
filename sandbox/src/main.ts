/** What every page loads. The editor, the views and Python follow only when the reader shows intent. */
import "./styles/fonts.css";
import "./styles/index.css";
import "./lesson/index.ts";
import { LessonDiagnose } from "./diagnose/element.ts";
import { LessonExample } from "./elements/example.ts";
import { LessonSandbox } from "./elements/sandbox.ts";
import { LessonErrorFinder, leadTheSearch } from "./finder/index.ts";
import { LessonMigration } from "./migration/element.ts";

customElements.define("lesson-example", LessonExample);
customElements.define("lesson-sandbox", LessonSandbox);
customElements.define("lesson-diagnose", LessonDiagnose);
customElements.define("lesson-error-finder", LessonErrorFinder);
customElements.define("lesson-migration", LessonMigration);
leadTheSearch();
