import type { Json } from '@synod/contracts';
import { type ReactNode, useState } from 'react';
import { counted } from '../text/format.ts';
import { isPatch } from '../text/patch.ts';
import { visible } from '../text/visible.ts';
import { Diff } from './diff.tsx';
import { Markdown } from './markdown.tsx';
import { Copy, Fold, Some, Text } from './text.tsx';

/** Beyond about this many values, the parts of a value start folded. */
const OPEN_VALUES = 400;
/** A command's output is not Markdown, whatever holds it. */
const PRINTED = ['stdout', 'stderr', 'output_tail'];

interface ValueProps {
  of: Json;
  /** An agent wrote it, so its texts of several lines are Markdown. */
  prose?: boolean;
  /** A program printed it, so its columns line up. */
  code?: boolean;
  room?: number;
}

/** A user's JSON, laid out to be read: fields by name, text as text and patches as diffs. */
export function Value({ of, prose, code, room = OPEN_VALUES }: ValueProps): ReactNode {
  if (typeof of === 'string' && of !== '') {
    if (isPatch(of)) return <Diff patch={of} />;
    return prose && of.includes('\n') ? <Markdown>{of}</Markdown> : <Text code={code}>{of}</Text>;
  }
  const entries = typeof of === 'object' && of !== null ? Object.entries(of) : [];
  if (entries.length === 0) return <code className="literal">{JSON.stringify(of)}</code>;

  const isList = Array.isArray(of);
  const fields = (
    <div className={isList ? 'value list' : 'value'}>
      <Some of={entries}>
        {([key, inner]) => (
          <div key={key} className={!isList && needsWidth(inner) ? 'wide' : undefined}>
            <span className="key">{isList ? Number(key) + 1 : visible(key)}</span>
            <Value
              of={inner}
              prose={prose && !PRINTED.includes(key)}
              code={PRINTED.includes(key)}
              room={Math.max(room, entries.length) / entries.length - 1}
            />
          </div>
        )}
      </Some>
    </div>
  );
  if (room >= Math.min(entries.length, 50)) return fields;
  return <Fold summary={counted(entries.length, isList ? 'item' : 'field')}>{fields}</Fold>;
}

function needsWidth(value: Json): boolean {
  if (typeof value === 'string') return value.length > 40 || value.includes('\n');
  return typeof value === 'object' && value !== null && Object.keys(value).length > 0;
}

/** A titled value that can also be seen, and copied, as JSON. */
export function Payload({
  title,
  of,
  prose,
}: { title: string } & Pick<ValueProps, 'of' | 'prose'>): ReactNode {
  const [isRaw, setRaw] = useState(false);
  const json = (): string => JSON.stringify(of, null, 2);
  return (
    <section className="stack tight" aria-label={title}>
      <div className="row snug">
        <h3 className="grow">{title}</h3>
        <button
          type="button"
          className="button plain slim"
          aria-pressed={isRaw}
          onClick={() => setRaw(!isRaw)}
        >
          JSON
        </button>
        <Copy label={title.toLowerCase()} text={json} />
      </div>
      {isRaw ? <Text code>{json()}</Text> : <Value of={of} prose={prose} />}
    </section>
  );
}
