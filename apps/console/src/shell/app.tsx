import { type ReactNode, Suspense, useEffect, useLayoutEffect, useRef } from 'react';
import { useLocation } from 'wouter';
import { useMayCall } from '../api/caller.tsx';
import { useChanges } from '../api/changes.ts';
import { useCredentials } from '../api/credentials.ts';
import { keepFor } from '../api/kept.ts';
import { useRead } from '../api/queries.ts';
import { Boundary } from '../ui/boundary.tsx';
import { Loaded, Loading, Notice } from '../ui/states.tsx';
import { Routes } from './routes.tsx';
import { Sidebar } from './sidebar.tsx';
import { SignInPage } from './sign-in-page.tsx';
import { Tray } from './tray.tsx';

export function App(): ReactNode {
  const { token, refused } = useCredentials();
  return token ? <Shell key={token} /> : <SignInPage refused={refused} />;
}

function Shell(): ReactNode {
  const [path] = useLocation();
  useChanges(useMayCall()('waitForChanges'));
  return (
    <div className="shell">
      <a className="skip button" href="#content">
        Skip to content
      </a>
      <Sidebar />
      <Content key={path} />
      <Tray />
    </div>
  );
}

/** Made anew for each page, which then starts at its top and with the focus, as a loaded one would. */
function Content(): ReactNode {
  const caller = useRead('whoami', {});
  const person = caller.data && `${caller.data.org}/${caller.data.principal}`;
  // Before the page is painted, so that nobody sees another's unsent text.
  useLayoutEffect(() => void (person && keepFor(person)), [person]);
  const main = useRef<HTMLElement>(null);
  useEffect(() => {
    scrollTo(0, 0);
    main.current?.focus({ preventScroll: true });
  }, []);
  return (
    <main ref={main} id="content" tabIndex={-1}>
      <Boundary fallback={broken}>
        <Suspense fallback={<Loading />}>
          <Loaded from={caller}>{() => <Routes />}</Loaded>
        </Suspense>
      </Boundary>
    </main>
  );
}

function broken({ message }: Error): ReactNode {
  const reload = (
    <button type="button" className="button" onClick={() => location.reload()}>
      Reload
    </button>
  );
  return (
    <Notice tone="bad" title="This page could not be shown." action={reload}>
      {message}
    </Notice>
  );
}
