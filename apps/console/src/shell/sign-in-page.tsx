import { type ReactNode, useEffect, useState } from 'react';
import { signIn } from '../api/credentials.ts';
import { askForProvider, leaveForProvider, returnFromProvider } from '../api/sign-on.ts';
import { Field, Form } from '../ui/form.tsx';
import { Loading, Notice, Problem } from '../ui/states.tsx';

export function SignInPage({ refused }: { refused: boolean }): ReactNode {
  const [token, setToken] = useState('');
  return (
    <main className="sign-in">
      <title>Sign in · Synod</title>
      <img src="/icon.svg" alt="" width={40} height={40} />
      <h1>Sign in to Synod</h1>
      <ProviderButton />
      <Form className="card padded stack" onSubmit={() => signIn(token)}>
        {refused && (
          <Notice tone="bad" title="That token was not accepted.">
            It is unknown, expired or revoked.
          </Notice>
        )}
        <Field label="Token">
          <input type="password" required autoComplete="off" onChange={(e) => setToken(e.target.value)} />
        </Field>
        <button type="submit" className="button primary">
          Sign in
        </button>
      </Form>
      <p className="muted">
        Open the link that <code>synod dev</code> prints, or paste <code>console-token</code> from its data
        folder. For a shared server, ask an admin.
      </p>
    </main>
  );
}

// Before the first render, so that the router never sees the provider's answer.
const arrival = returnFromProvider()?.then(
  () => null,
  (error: Error) => error,
);

/** Single sign-on, if the gateway offers it. */
function ProviderButton(): ReactNode {
  const [url, setUrl] = useState<string | null>(null);
  const [isArriving, setIsArriving] = useState(arrival !== undefined);
  const [error, setError] = useState<Error | null>(null);
  useEffect(() => {
    async function load(): Promise<void> {
      setError((await arrival) ?? null);
      setIsArriving(false);
      setUrl(await askForProvider());
    }
    load().catch(setError);
  }, []);

  if (isArriving) return <Loading />;
  return (
    <>
      <Problem error={error} />
      {url && (
        <button
          type="button"
          className="button primary"
          onClick={() => leaveForProvider(url).catch(setError)}
        >
          Use single sign-on
        </button>
      )}
    </>
  );
}
