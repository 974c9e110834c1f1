import { type ReactNode, useState } from 'react';

export interface Selection<Entry> {
  /** Each as it was when it was ticked, also if the list has changed since. */
  entries: Entry[];
  has(entry: Entry): boolean;
  set(entries: Entry[], isTicked: boolean): void;
  clear(): void;
  /** What a screen reader calls an entry's box. */
  nameOf(entry: Entry): string;
}

/** The rows of a table that have been ticked. */
export function useSelection<Entry>(
  keyOf: (entry: Entry) => string,
  nameOf: (entry: Entry) => string,
): Selection<Entry> {
  const [ticked, setTicked] = useState(new Map<string, Entry>());
  return {
    entries: [...ticked.values()],
    has: (entry) => ticked.has(keyOf(entry)),
    set: (entries, isTicked) =>
      setTicked((before) => {
        const after = new Map(before);
        for (const entry of entries) {
          if (isTicked) after.set(keyOf(entry), entry);
          else after.delete(keyOf(entry));
        }
        return after;
      }),
    clear: () => setTicked(new Map()),
    nameOf,
  };
}

export function Tick<Entry>({
  of,
  selection,
  label,
}: {
  of: Entry[];
  selection: Selection<Entry>;
  label: string;
}): ReactNode {
  return (
    <label className="tick">
      <input
        type="checkbox"
        aria-label={label}
        checked={of.every(selection.has)}
        onChange={(event) => selection.set(of, event.target.checked)}
      />
    </label>
  );
}
