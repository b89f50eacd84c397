import type { JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { logIn, loginMethods } from '../api/session.ts';
import { useAction } from '../parts/confirmation.tsx';
import { Problem } from '../parts/notices.tsx';
import { useTitle } from '../parts/page-heading.tsx';
import { useQuery } from '../state/use-query.ts';

export function LoginPage({ hasEnded }: { hasEnded: boolean }): JSX.Element {
  const methods = useQuery('methods', loginMethods);
  const action = useAction();
  const user = useRef<HTMLInputElement>(null);
  useTitle('Log in');
  useLayoutEffect(() => user.current?.focus(), []);

  function onSubmit(event: SubmitEvent): void {
    event.preventDefault();
    const fields = Object.fromEntries(new FormData(event.currentTarget as HTMLFormElement));
    void action.run(async () => {
      const eauth = fields.eauth ?? (methods.data ?? (await loginMethods()))[0];
      await logIn({ ...fields, eauth });
    });
  }

  return (
    <main class="login">
      <form class="card" method="post" onSubmit={onSubmit}>
        <h1 class="brand">Saltern</h1>
        {hasEnded && <p class="notice idle">Your login has ended. Log in again to go on where you were.</p>}
        {methods.data?.length === 0 && (
          <p class="notice doubt">
            Nobody can log in yet: the master has no <code>external_auth</code>.
          </p>
        )}
        <label>
          User
          <input ref={user} name="username" autocomplete="username" autocapitalize="none" spellcheck={false} required />
        </label>
        <label>
          Password
          <input name="password" type="password" autocomplete="current-password" required />
        </label>
        {methods.data && methods.data.length > 1 && (
          <label>
            Method
            <select name="eauth">
              {methods.data.map((method) => (
                <option key={method}>{method}</option>
              ))}
            </select>
          </label>
        )}
        <Problem fault={action.fault ?? methods.fault} />
        <button type="submit" class="primary" aria-disabled={action.isBusy}>
          Log in
        </button>
      </form>
    </main>
  );
}
