import { type ReactNode, Suspense, useEffect, useRef } from 'react';
import { useLocation } from 'wouter';
import { useCredentials } from '../api/credentials.ts';
import { useRead } from '../api/queries.ts';
import { SignInPage } from '../auth/sign-in-page.tsx';
import { Loaded, Loading } from '../ui/states.tsx';
import { Boundary } from './boundary.tsx';
import { Outage } from './outage.tsx';
import { Routes } from './routes.tsx';
import { Sidebar } from './sidebar.tsx';

export function App(): ReactNode {
  const { token, refused } = useCredentials();
  return token ? <Shell key={token} /> : <SignInPage refused={refused} />;
}

function Shell(): ReactNode {
  const [path] = useLocation();
  return (
    <div className="shell">
      <a className="skip button" href="#content">
        Skip to content
      </a>
      <Sidebar />
      <Content key={path} />
      <Outage />
    </div>
  );
}

/** Made anew for each page, which then starts at its top and with the focus, as a loaded one would. */
function Content(): ReactNode {
  const caller = useRead('whoami', {});
  const main = useRef<HTMLElement>(null);
  useEffect(() => {
    scrollTo(0, 0);
    main.current?.focus({ preventScroll: true });
  }, []);
  return (
    <main ref={main} id="content" tabIndex={-1}>
      <Boundary>
        <Suspense fallback={<Loading />}>
          <Loaded from={caller}>{() => <Routes />}</Loaded>
        </Suspense>
      </Boundary>
    </main>
  );
}
