import { randomUUID } from 'node:crypto';

/** JSON allows a tab between values and `JSON.stringify` writes none, so tabs can set parts off unnoticed. */
const TAB = Buffer.from('\t');
/** Stands in for a part while the JSON around it is written or read. It never leaves the process. */
const PLACE = randomUUID();
const PLACE_JSON = JSON.stringify(PLACE);

/** A shorter part costs less to parse than to set apart. */
const LEAST_CHARS = 4096;

/** The parts that have been met, while `piecesOf` writes. */
let met: Buffer[] | undefined;

/** An answer or a part of one, as the bytes of its JSON, which the services on its way pass on unread. */
class Written {
  constructor(private readonly json: Buffer) {}

  toJSON(): unknown {
    return met?.push(this.json) ? PLACE : JSON.parse(this.json.toString());
  }
}

/** For an answer, or the bulk of one, that no service reads. What it returns may be good only for writing as JSON. */
export function written<Value extends object>(value: Value): Value {
  const json = JSON.stringify(value);
  return json.length < LEAST_CHARS ? value : (new Written(Buffer.from(json)) as Value);
}

/** A copy of an answer that can be read throughout. */
export function unwritten<Value>(answer: Value): Value {
  return JSON.parse(jsonOf(answer).toString());
}

function piecesOf(value: unknown, edges: Buffer[]): string | Buffer {
  const parts: Buffer[] = [];
  let text: string;
  try {
    met = parts;
    text = JSON.stringify(value) ?? 'null';
  } finally {
    met = undefined;
  }
  if (parts.length === 0) return text;
  return Buffer.concat(
    text.split(PLACE_JSON).flatMap((around, at) => {
      const part = parts[at];
      return part ? [Buffer.from(around), ...edges, part, ...edges] : Buffer.from(around);
    }),
  );
}

/** A value's JSON, into which the bytes of what is `written` are copied. */
export function jsonOf(value: unknown): Buffer {
  const json = piecesOf(value, []);
  return typeof json === 'string' ? Buffer.from(json) : json;
}

/** The same JSON, in which `readAround` finds those parts again. */
export function markedJsonOf(value: unknown): string | Buffer {
  return piecesOf(value, [TAB]);
}

/** Parses all but the parts that were `written`, which stay so. */
export function readAround(json: string | Buffer): unknown {
  if (typeof json === 'string' || !json.includes(TAB)) return JSON.parse(json.toString());
  const pieces: Buffer[] = [];
  for (let start = 0, end = 0; end >= 0; start = end + 1) {
    end = json.indexOf(TAB, start);
    pieces.push(json.subarray(start, end < 0 ? undefined : end));
  }
  const around = pieces.filter((_, at) => at % 2 === 0).join(PLACE_JSON);
  let read = 0;
  return JSON.parse(around, (_key, value) =>
    value === PLACE ? new Written(pieces[2 * read++ + 1] as Buffer) : value,
  );
}
