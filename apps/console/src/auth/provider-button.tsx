import { type ReactNode, useEffect, useState } from 'react';
import { askGateway } from '../api/sign-in.ts';
import { Loading, Problem } from '../ui/states.tsx';
import { leaveForProvider, returnFromProvider } from './sign-on.ts';

// Before the first render, so that the router never sees the provider's answer.
const arrival = returnFromProvider()?.then(
  () => null,
  (error: Error) => error,
);

/** Single sign-on, if the gateway offers it. */
export function ProviderButton(): ReactNode {
  const [url, setUrl] = useState<string | null>(null);
  const [isArriving, setIsArriving] = useState(arrival !== undefined);
  const [error, setError] = useState<Error | null>(null);
  useEffect(() => {
    async function load(): Promise<void> {
      setError((await arrival) ?? null);
      setIsArriving(false);
      setUrl((await askGateway<{ authorization_url: string | null }>('provider')).authorization_url);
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
