import type { ReactNode } from 'react';
import { Link, useLocation } from 'wouter';
import { useCaller } from '../api/caller.tsx';
import { signOut } from '../api/credentials.ts';
import { useRead } from '../api/queries.ts';
import { words } from '../text/format.ts';
import { visible } from '../text/visible.ts';
import { Icon } from '../ui/icon.tsx';
import { pathOf, sectionAt, useSections } from './sections.ts';
import { Shortcuts } from './shortcuts.tsx';
import { ThemeButton } from './theme.tsx';

const COUNTED = 9;

function PendingCount(): ReactNode {
  const { data } = useRead('listApprovals', { status: 'pending', limit: COUNTED }, { live: true });
  if (!data?.approvals.length) return null;
  return (
    <span className="count" title="Waiting for a decision">
      {data.next_cursor ? `${COUNTED}+` : data.approvals.length}
    </span>
  );
}

export function Sidebar(): ReactNode {
  const [path] = useLocation();
  const sections = useSections();
  const caller = useCaller();
  return (
    <aside className="sidebar">
      <Link href="/" className="brand">
        <img src="/icon.svg" alt="" width={22} height={22} />
        Synod
      </Link>
      <nav aria-label="Sections">
        {sections.map(({ name }) => (
          <Link
            key={name}
            href={pathOf(name)}
            className="nav-item"
            aria-current={name === sectionAt(path) ? 'page' : undefined}
          >
            <Icon name={name} />
            <span className="grow">{words(name)}</span>
            {name === 'approvals' && <PendingCount />}
          </Link>
        ))}
      </nav>
      <div className="tools">
        {caller && (
          <p className="caller clip minor" title={`Roles: ${caller.roles.join(', ')}`}>
            <strong>{visible(caller.principal)}</strong> <span className="muted">in {caller.org}</span>
          </p>
        )}
        <Shortcuts />
        <ThemeButton />
        <button type="button" className="nav-item" onClick={() => signOut()}>
          <Icon name="leave" />
          <span>Sign out</span>
        </button>
      </div>
    </aside>
  );
}
