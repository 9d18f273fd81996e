import { autocompletion } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { type Diagnostic, linter, lintGutter } from "@codemirror/lint";
import { Compartment } from "@codemirror/state";
import { EditorView, keymap, lineNumbers, placeholder } from "@codemirror/view";
import type { JSX } from "preact";
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import { send } from "../api";
import type { Check } from "../model";
import { offsetOf, sqlLanguage } from "./language";

interface Props {
  text: string;
  tables: string[];
  edited: (text: string) => void;
  /** With what the node has against the text, or nothing. */
  compiled: (fault: string) => void;
  run: () => void;
}

const language = new Compartment();

async function faultsIn(text: string): Promise<Diagnostic[]> {
  const check = await send<Check>("POST", "check", text).catch((): Check => ({ ok: true }));
  if (check.ok) return [];
  const message = check.hint ? `${check.error}; ${check.hint}` : (check.error ?? "");
  return [
    {
      severity: "error",
      message,
      from: offsetOf(text, check.begin ?? 0),
      to: offsetOf(text, check.end ?? 0),
    },
  ];
}

export function Editor(props: Props): JSX.Element {
  const holder = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView | null>(null);
  const latest = useRef(props);
  latest.current = props;
  useLayoutEffect(() => {
    if (!holder.current) return;
    const lint = async ({ state }: EditorView): Promise<Diagnostic[]> => {
      const faults = await faultsIn(state.doc.toString());
      if (state.doc === view.current?.state.doc) latest.current.compiled(faults[0]?.message ?? "");
      return faults;
    };
    const run = (): boolean => {
      latest.current.run();
      return true;
    };
    const made = new EditorView({
      parent: holder.current,
      extensions: [
        language.of(sqlLanguage()),
        lineNumbers(),
        history(),
        autocompletion({ activateOnTyping: false }),
        lintGutter(),
        linter(lint, { delay: 500 }),
        keymap.of([{ key: "Mod-Enter", run }, ...defaultKeymap, ...historyKeymap]),
        placeholder(
          "One SELECT, or any number of INSERTs. Tables and views that it makes stay on the node.",
        ),
        EditorView.contentAttributes.of({ "aria-label": "SQL" }),
        EditorView.updateListener.of((update) => {
          if (update.docChanged) latest.current.edited(update.state.doc.toString());
        }),
      ],
    });
    view.current = made;
    made.focus();
    return () => made.destroy();
  }, []);
  useEffect(() => {
    const doc = view.current?.state.doc;
    const { text } = latest.current;
    if (doc && doc.toString() !== text)
      view.current?.dispatch({ changes: { from: 0, to: doc.length, insert: text } });
  }, [props.text]);
  useEffect(
    () => view.current?.dispatch({ effects: language.reconfigure(sqlLanguage(props.tables)) }),
    [props.tables.join()],
  );
  return <div class="sql editor" ref={holder} />;
}
