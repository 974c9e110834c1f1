import { type ReactNode, useMemo } from 'react';
import { compareLines } from '../text/compare.ts';
import { type PatchFile, type PatchLine, readPatch } from '../text/patch.ts';
import { visible } from '../text/visible.ts';
import { Fold, Some } from './text.tsx';

const OPEN_FILES = 10;
const SIGNS = { added: '+', removed: '−', same: '', note: '' };

export function Diff({ patch }: { patch: string }): ReactNode {
  const files = useMemo(() => readPatch(patch), [patch]);
  return (
    <div className="stack tight">
      <Some of={files}>
        {(file, index) => <FileDiff key={index} file={file} open={index < OPEN_FILES} />}
      </Some>
    </div>
  );
}

/** How one text became another, line by line. */
export function TextDiff({ name, before, after }: Record<'name' | 'before' | 'after', string>): ReactNode {
  const lines = useMemo(() => compareLines(before, after), [before, after]);
  return <FileDiff file={{ name, lines }} />;
}

export function FileDiff({ file, open = true }: { file: PatchFile; open?: boolean }): ReactNode {
  const tally = (kind: PatchLine['kind']): number => file.lines.filter((line) => line.kind === kind).length;
  const summary = (
    <>
      <code className="grow">{visible(file.name)}</code>
      <span data-tone="good">+{tally('added')}</span>
      <span data-tone="bad">−{tally('removed')}</span>
    </>
  );
  return (
    <Fold className="diff" summary={summary} open={open}>
      <Some of={file.lines} atFirst={300}>
        {({ kind, text, before, after }, index) => (
          <div key={index} className={`line ${kind}`}>
            <span className="number">{before}</span>
            <span className="number">{after}</span>
            <span className="sign">{SIGNS[kind]}</span>
            <span>{visible(text)}</span>
          </div>
        )}
      </Some>
    </Fold>
  );
}
