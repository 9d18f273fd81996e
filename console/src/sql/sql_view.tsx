import { EditorState } from "@codemirror/state";
import { Decoration, EditorView } from "@codemirror/view";
import type { JSX } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { offsetOf, sqlLanguage } from "./language";

export function SqlView({
  text,
  marked,
}: {
  text: string;
  marked?: { begin: number; end: number };
}): JSX.Element {
  const holder = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (!holder.current) return;
    // The editor makes each line's end one character.
    const at = (characters: number): number =>
      text.slice(0, offsetOf(text, characters)).replaceAll("\r\n", "\n").length;
    const [from, to] = [at(marked?.begin ?? 0), at(marked?.end ?? 0)];
    const marks = from < to ? [Decoration.mark({ tagName: "mark" }).range(from, to)] : [];
    const view = new EditorView({
      parent: holder.current,
      doc: text,
      extensions: [
        sqlLanguage(),
        EditorState.readOnly.of(true),
        EditorView.editable.of(false),
        EditorView.outerDecorations.of(Decoration.set(marks)),
      ],
    });
    view.requestMeasure({
      read: () => view.lineBlockAt(from).top,
      write: (top) => (view.scrollDOM.scrollTop = top - 40),
    });
    return () => view.destroy();
  }, [text, marked?.begin, marked?.end]);
  return <div class="sql" ref={holder} />;
}
