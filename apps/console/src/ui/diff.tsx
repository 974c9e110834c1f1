import { type ReactNode, useMemo } from 'react';
import { compareLines } from '../text/compare.ts';
import { count, counted } from '../text/format.ts';
import { fileOf, type PatchFile, readPatch } from '../text/patch.ts';
import { visible } from '../text/visible.ts';
import { Fold, Some, Text } from './text.tsx';

const OPEN_FILES = 10;
const OPEN_LINES = 500;
/** Longer than any line that a person wrote. */
const LONG_LINE = 2000;
const SIGNS = { added: '+', removed: '−', same: '', note: '' };

/** Every file of a patch. Large ones start folded, so that they bury no small one. */
export function Diff({ patch }: { patch: string }): ReactNode {
  const files = useMemo(() => readPatch(patch), [patch]);
  const open = files.filter(({ lines }) => lines.length <= OPEN_LINES).slice(0, OPEN_FILES);
  const total = (kind: 'added' | 'removed'): string =>
    count(files.reduce((sum, file) => sum + file[kind], 0));
  return (
    <div className="stack tight">
      {files.length > 1 && (
        <p className="muted small">
          {counted(files.length, 'file')}, +{total('added')} −{total('removed')}
        </p>
      )}
      <Some of={files} atFirst={200}>
        {(file, index) => <FileDiff key={`${index} ${file.name}`} file={file} open={open.includes(file)} />}
      </Some>
    </div>
  );
}

/** How one text became another, line by line. */
export function TextDiff({ name, before, after }: Record<'name' | 'before' | 'after', string>): ReactNode {
  const file = useMemo(() => fileOf(name, compareLines(before, after)), [name, before, after]);
  return <FileDiff file={file} open />;
}

function FileDiff({ file, open }: { file: PatchFile; open: boolean }): ReactNode {
  const summary = (
    <>
      <code className="grow">{visible(file.name)}</code>
      <span data-tone="good">+{count(file.added)}</span>
      <span data-tone="bad">−{count(file.removed)}</span>
    </>
  );
  return (
    <Fold className="diff" summary={summary} open={open}>
      <Some of={file.lines} atFirst={OPEN_LINES}>
        {({ kind, text, before, after }, index) => (
          <div key={index} className={`line ${kind}`}>
            <span className="number">{before}</span>
            <span className="number">{after}</span>
            <span className="sign">{SIGNS[kind]}</span>
            {text.length > LONG_LINE ? <Text>{text}</Text> : <span>{visible(text)}</span>}
          </div>
        )}
      </Some>
      {file.omitted > 0 && (
        <p className="padded muted">{counted(file.omitted, 'more line')} are only in the download.</p>
      )}
    </Fold>
  );
}
