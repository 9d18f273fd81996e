import { sql, SQLDialect, StandardSQL } from "@codemirror/lang-sql";
import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import type { Extension } from "@codemirror/state";
import { EditorView } from "@codemirror/view";
import { tags } from "@lezer/highlight";

const KEYWORDS = `select from where group by having order limit offset as and or not in is null true false
  case when then else end cast join left right full inner outer cross on using union all distinct create
  drop temporary table view with if exists insert into values set interval watermark for primary key
  enforced metadata partitioned partition over rows range between preceding unbounded current row like
  asc desc filter tumble hop cumulate session descriptor second minute hour day system_time of unnest`;
const TYPES = `string varchar char bytes boolean tinyint smallint int integer bigint float double decimal
  date timestamp timestamp_ltz array map`;

const words = (text: string): string => text.replace(/\s+/g, " ");
const dialect = SQLDialect.define({
  ...StandardSQL.spec,
  keywords: words(KEYWORDS),
  types: words(TYPES),
  identifierQuotes: "`",
});

const colors = HighlightStyle.define([
  { tag: [tags.keyword, tags.null, tags.bool], color: "var(--series-0)" },
  { tag: [tags.typeName, tags.number], color: "var(--series-3)" },
  { tag: tags.string, color: "var(--good)" },
  { tag: tags.special(tags.string), color: "inherit" },
  { tag: tags.comment, color: "var(--dim)" },
]);

export function sqlLanguage(tables: string[] = []): Extension {
  const schema = Object.fromEntries(tables.map((name) => [name, []]));
  return [
    sql({ dialect, schema, upperCaseKeywords: true }),
    syntaxHighlighting(colors),
    EditorView.lineWrapping,
  ];
}

/** The node counts characters, and the editor UTF-16 units. */
export function offsetOf(text: string, characters: number): number {
  return [...text].slice(0, characters).join("").length;
}
