import type { JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { logIn, loginMethods, SIGN_ON, session, signOn, signOnFault } from '../api/session.ts';
import { useAction } from '../parts/confirmation.tsx';
import { Problem } from '../parts/notices.tsx';
import { useTitle } from '../parts/page-heading.tsx';
import { useShared } from '../state/shared-value.ts';
import { useQuery } from '../state/use-query.ts';

function PasswordForm({ methods }: { methods: readonly string[] }): JSX.Element {
  const action = useAction();
  const [user, password] = [useRef<HTMLInputElement>(null), useRef<HTMLInputElement>(null)];
  useLayoutEffect(() => user.current?.focus(), []);
  useLayoutEffect(() => {
    if (action.fault?.kind !== 'authentication') return;
    password.current?.focus();
    password.current?.select();
  }, [action.fault]);

  function onSubmit(event: SubmitEvent): void {
    event.preventDefault();
    const fields = Object.fromEntries(new FormData(event.currentTarget as HTMLFormElement));
    signOnFault.set(undefined);
    void action.run(() => logIn({ eauth: methods[0], ...fields }));
  }

  return (
    <form method="post" onSubmit={onSubmit}>
      <label>
        User
        <input ref={user} name="username" autocomplete="username" autocapitalize="none" spellcheck={false} required />
      </label>
      <label>
        Password
        <input ref={password} name="password" type="password" autocomplete="current-password" required />
      </label>
      {methods.length > 1 && (
        <label>
          Method
          <select name="eauth">
            {methods.map((method) => (
              <option key={method}>{method}</option>
            ))}
          </select>
        </label>
      )}
      <Problem fault={action.fault} />
      <button type="submit" class="primary" aria-disabled={action.isBusy}>
        Log in
      </button>
    </form>
  );
}

function Ways({ hasEnded }: { hasEnded: boolean }): JSX.Element {
  const { data: methods, fault } = useQuery('methods', loginMethods);
  const failedSignOn = useShared(signOnFault);
  const byPassword = methods?.filter((method) => method !== SIGN_ON) ?? [];
  return (
    <>
      {hasEnded && <p class="notice idle">Your login has ended. Log in again to go on where you were.</p>}
      {methods?.length === 0 && (
        <p class="notice doubt">
          Nobody can log in yet: the master has no <code>external_auth</code>.
        </p>
      )}
      <Problem fault={fault ?? failedSignOn} />
      {methods?.includes(SIGN_ON) && (
        <button type="button" class={byPassword.length > 0 ? undefined : 'primary'} onClick={signOn}>
          Use single sign-on
        </button>
      )}
      {byPassword.length > 0 && <PasswordForm methods={byPassword} />}
    </>
  );
}

export function LoginPage({ hasEnded }: { hasEnded: boolean }): JSX.Element {
  const now = useShared(session);
  // One way to log in may work while another's directory is away.
  const [isImpatient, setImpatient] = useState(false);
  const doubt = now.state === 'out' && !isImpatient ? now.doubt : undefined;
  useTitle(doubt ? 'Waiting' : 'Log in');
  return (
    <main class="login">
      <div class="card">
        <h1 class="brand">Saltern</h1>
        {doubt ? (
          <>
            <Problem fault={doubt} />
            <p>Your login cannot be checked now. This page goes on by itself as soon as it can.</p>
            <button type="button" onClick={() => setImpatient(true)}>
              Log in another way
            </button>
          </>
        ) : (
          <Ways hasEnded={hasEnded} />
        )}
      </div>
    </main>
  );
}
