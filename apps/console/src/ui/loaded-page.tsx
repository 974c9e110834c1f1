import { isRefusal } from '@synod/contracts';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { Page } from './page.tsx';
import { Empty, Loaded, type LoadedProps } from './states.tsx';
import { When } from './time.tsx';

export function NotFound({ message }: { message: string }): ReactNode {
  return (
    <Page title="Not found">
      <div className="card">
        <Empty title={message} action={<Link href="/">Go to the start</Link>}>
          The link may be mistyped, or belong to another server or organisation.
        </Empty>
      </div>
    </Page>
  );
}

function Erased({ message, at }: { message: string; at: string }): ReactNode {
  return (
    <Page title="Erased">
      <div className="card">
        <Empty title={message} action={<Link href="/">Go to the start</Link>}>
          That was <When at={at} />, and it cannot be undone.
        </Empty>
      </div>
    </Page>
  );
}

/** A page about one thing, which may not exist. */
export function LoadedPage<Data>({ from, children }: LoadedProps<Data>): ReactNode {
  if (!isRefusal(from.error, 'not_found')) return <Loaded from={from}>{children}</Loaded>;
  const { message, details } = from.error;
  const at = details?.erased_at;
  return typeof at === 'string' ? <Erased message={message} at={at} /> : <NotFound message={message} />;
}
