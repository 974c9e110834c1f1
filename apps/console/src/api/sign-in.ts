import { type ErrorBody, Refusal, unavailable } from '@synod/contracts';

/** One of the gateway's sign-in routes, which need no token. With a body, the request is a POST. */
export async function askGateway<Answer>(route: 'provider' | 'token', body?: object): Promise<Answer> {
  const answer: (Answer & { error?: ErrorBody }) | null = await fetch(
    `/auth/${route}`,
    body && { method: 'POST', body: JSON.stringify(body) },
  )
    .then((response) => response.json())
    .catch(() => null);
  if (!answer) throw unavailable('Synod did not answer.');
  if (answer.error) throw Refusal.from(answer.error);
  return answer;
}

export async function askForToken(grant: { code?: string; code_verifier?: string }): Promise<string> {
  return (await askGateway<{ access_token: string }>('token', grant)).access_token;
}
