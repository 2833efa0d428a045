// A report that comes from outside the lab is checked, since every later viewer has to draw it.
import { type TObject, type TProperties, Type } from 'typebox';
import type { Report } from '../report.ts';

const words = Type.String();
/** JSON writes NaN as null. */
const number = Type.Union([Type.Number(), Type.Null()]);
const tone = Type.Optional(Type.Enum(['good', 'bad']));
const listOf = (fields: TProperties): ReturnType<typeof Type.Array> => Type.Array(Type.Object(fields));
const block = (kind: string, fields: TProperties): TObject => Type.Object({ kind: Type.Literal(kind), ...fields });

const Block = Type.Union([
  block('text', { text: words, tone }),
  block('table', { title: Type.Optional(words), head: Type.Array(words), rows: Type.Array(Type.Array(words)) }),
  block('timeline', { title: words, steps: listOf({ actor: words, text: words, tone }) }),
  block('bars', { title: words, bars: listOf({ label: words, value: number, text: words, tone }) }),
  block('code', { title: words, source: words }),
]);

const Axis = Type.Object({ label: words, unit: Type.Enum(['share', 'count', 'seconds', 'ms', 'bytes']) });
const Charts = listOf({
  title: words,
  x: Axis,
  y: Axis,
  curves: listOf({ label: words, points: Type.Array(Type.Tuple([Type.Number(), number])) }),
  marks: Type.Optional(listOf({ x: Type.Number(), label: words })),
});

export const ReportSchema = Type.Unsafe<Report>(
  Type.Object({
    ok: Type.Boolean(),
    conclusion: Type.Optional(words),
    blocks: Type.Array(Block),
    charts: Type.Optional(Charts),
    data: Type.Object({}),
  }),
);
