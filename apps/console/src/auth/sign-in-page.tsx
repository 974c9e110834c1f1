import { type ReactNode, useState } from 'react';
import { signIn } from '../api/credentials.ts';
import { Field, Form } from '../ui/form.tsx';
import { Notice } from '../ui/states.tsx';
import { ProviderButton } from './provider-button.tsx';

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
