import { useEffect, useState } from 'react';
import { useKept } from '../api/kept.ts';

const PAUSE_MS = 250;

export interface Draft {
  text: string;
  /** The text as it was at the last pause in typing. */
  settled: string;
  setText(text: string): void;
  /** Drops the text of this render, but not what has been typed since. */
  forget(): void;
}

/** Unsaved text is kept for this tab under `name`, so that leaving the page or reloading it loses nothing. */
export function useDraft(name: string, original: string): Draft {
  const [text, setText, forget] = useKept(`harness ${name}`, original);
  const [settled, setSettled] = useState(text);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(text), PAUSE_MS);
    return () => clearTimeout(timer);
  }, [text]);
  return { text, settled, setText, forget };
}
