/** `<lesson-diagnose>`: the deadlock page's tool. Its views load with it, and Python when the reader turns to it. */
import { loaded } from "../elements/load.ts";
import "./diagnose.css";

export class LessonDiagnose extends HTMLElement {
  async connectedCallback(): Promise<void> {
    (await loaded(this, import("./Diagnose.tsx")))?.mount(this);
  }
}
