import { type ReactNode, useEffect, useState } from 'react';
import { navigate } from 'wouter/use-browser-location';
import { Dialog } from '../ui/dialog.tsx';
import { Icon } from '../ui/icon.tsx';
import { Facts } from '../ui/page.tsx';
import { pathOf, sections } from './sections.ts';

function isTyping({ target, ctrlKey, metaKey, altKey }: KeyboardEvent): boolean {
  return ctrlKey || metaKey || altKey || !!(target as Element).closest?.('input, textarea, select, dialog');
}

function moveFocus(by: number): void {
  const rows = [...document.querySelectorAll<HTMLElement>('[data-row]')];
  const at = rows.indexOf(document.activeElement as HTMLElement);
  (at < 0 ? rows.find((row) => row.getBoundingClientRect().top >= 0) : rows[at + by])?.focus();
}

export function Shortcuts(): ReactNode {
  const [isShown, setShown] = useState(false);
  useEffect(() => {
    let lastKey = '';
    function onKey(event: KeyboardEvent): void {
      if (isTyping(event)) return;
      const section = lastKey === 'g' && sections.find(({ key }) => key === event.key);
      lastKey = event.key;
      if (section) navigate(pathOf(section.name));
      else if (event.key === 'j' || event.key === 'k') moveFocus(event.key === 'j' ? 1 : -1);
      else if (event.key === '?') setShown(true);
    }
    addEventListener('keydown', onKey);
    return () => removeEventListener('keydown', onKey);
  }, []);

  const places = sections.map(({ name, key }) => [`Go to ${name}`, <kbd key={key}>g {key}</kbd>]);
  return (
    <>
      <button type="button" className="nav-item minor" onClick={() => setShown(true)}>
        <Icon name="keys" />
        <span>Shortcuts</span>
      </button>
      {isShown && (
        <Dialog title="Keyboard shortcuts" onClose={() => setShown(false)}>
          <Facts
            of={{
              ...Object.fromEntries(places),
              'Next row': <kbd>j</kbd>,
              'Previous row': <kbd>k</kbd>,
              'This list': <kbd>?</kbd>,
            }}
          />
        </Dialog>
      )}
    </>
  );
}
