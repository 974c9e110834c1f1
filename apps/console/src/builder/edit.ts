import { useEffect, useState } from 'react';
import { keep, recall, useKept } from '../api/kept.ts';

const PAUSE_MS = 250;

/** The stored text that an edit began from. */
export interface Origin {
  /** Left out for a harness that has no version yet. */
  version?: { key: string; number: number };
  /** The live version that publishing the text is meant to replace, or 0 for none. */
  base_version: number;
  text: string;
}

/** Text that belongs with its origin, whatever has been saved or published since. */
export interface Edit {
  origin: Origin;
  text: string;
}

export interface Editing extends Edit {
  /** The text as it was at the last pause in typing. */
  settled: string;
  change(parts: Partial<Edit>): void;
  /** Says that the text of this render is stored as `saved`. It is false if more has been typed since, which stays. */
  finish(saved: Origin): boolean;
}

/** A tab keeps one unsaved edit under each name, so that leaving the page or reloading it loses nothing. */
export function useEdit(name: string, opened: Origin): Editing {
  const keptAs = `edit of harness ${name}`;
  const [edit, setEdit] = useKept<Edit>(keptAs, { origin: opened, text: opened.text });
  const [settled, setSettled] = useState(edit.text);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(edit.text), PAUSE_MS);
    return () => clearTimeout(timer);
  }, [edit.text]);
  // An edit with nothing unsaved would only bring an old version back at the next visit.
  useEffect(
    () => () => {
      const left = recall<Edit>(keptAs);
      if (left && left.text === left.origin.text) keep(keptAs, undefined);
    },
    [keptAs],
  );

  function finish(saved: Origin): boolean {
    const { text } = recall<Edit>(keptAs) ?? edit;
    keep(keptAs, text === saved.text ? undefined : { origin: saved, text });
    return text === saved.text;
  }
  return { ...edit, settled, change: (parts) => setEdit({ ...edit, ...parts }), finish };
}
