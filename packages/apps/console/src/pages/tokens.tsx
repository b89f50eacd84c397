import type { ApiToken, NewApiToken } from '@saltern/overview';
import type { JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { runner } from '../api/calls.ts';
import { ApiFault, request } from '../api/http.ts';
import { inPlainWords, type Login, PASSWORD_TIMEOUT_MS, SIGN_ON, session } from '../api/session.ts';
import { Confirmation, useAction } from '../parts/confirmation.tsx';
import { Dialog } from '../parts/dialog.tsx';
import { type Column, LongTable } from '../parts/long-table.tsx';
import { Ago } from '../parts/marks.tsx';
import { Empty, Loaded, Problem } from '../parts/notices.tsx';
import { PageHeading } from '../parts/page-heading.tsx';
import { TextFilter, textFilterOf } from '../parts/text-filter.tsx';
import { useMay } from '../rights.ts';
import { useShared } from '../state/shared-value.ts';
import { useRunner } from '../state/use-query.ts';

const momentText = (moment: string | number): string =>
  new Date(moment).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'short' });

/** A login's cookie is not enough for a token that outlasts it, so this one request shows the password again. */
async function create({ eauth, user }: Login, form: FormData): Promise<NewApiToken> {
  const kwarg = { name: form.get('name'), days: Number(form.get('days')) || undefined };
  if (eauth === SIGN_ON) return runner('tokens.create', kwarg);
  const body = [
    { client: 'runner', fun: 'tokens.create', kwarg, eauth, username: user, password: form.get('password') },
  ];
  const answer = await request<{ return: [NewApiToken | string] }>('run', {
    body,
    timeoutMs: PASSWORD_TIMEOUT_MS,
  }).catch((error) => {
    throw inPlainWords(error, 'Wrong password.');
  });
  const [made] = answer.return;
  if (typeof made === 'string') throw new ApiFault('refused', made);
  return made;
}

function Secret({ made }: { made: NewApiToken }): JSX.Element {
  const field = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => field.current?.focus(), []);
  return (
    <>
      <label>
        Token
        <input ref={field} readOnly value={made.token} onFocus={(event) => event.currentTarget.select()} />
      </label>
      <p>Copy it now: it is not shown again. It holds until {momentText(made.expires)}.</p>
    </>
  );
}

function Fields({ login }: { login: Login }): JSX.Element {
  return (
    <>
      <label>
        What it is for
        <input name="name" maxLength={100} autocomplete="off" required />
      </label>
      {login.eauth === SIGN_ON ? (
        <p>It has your rights, and ends with this sign-on, on {momentText(login.expire * 1000)}.</p>
      ) : (
        <>
          <label>
            Days that it holds
            <input name="days" type="number" min={1} placeholder="90, or as long as it may" />
          </label>
          <label>
            Your password
            <input name="password" type="password" autocomplete="current-password" required />
          </label>
          <p class="faint">It has the rights that you have whenever it is used.</p>
        </>
      )}
    </>
  );
}

function NewToken({ login, onMade, onClose }: { login: Login; onMade(): void; onClose(): void }): JSX.Element {
  const action = useAction();
  const [made, setMade] = useState<NewApiToken>();

  function onSubmit(event: SubmitEvent): void {
    event.preventDefault();
    const form = new FormData(event.currentTarget as HTMLFormElement);
    if (!made) void action.run(() => create(login, form).then(setMade).then(onMade));
  }

  return (
    <Dialog title="New API token" isBusy={action.isBusy} onClose={onClose}>
      {(close) => (
        <form class="token-form" method="post" onSubmit={onSubmit}>
          {made ? <Secret made={made} /> : <Fields login={login} />}
          <Problem fault={action.fault} />
          <div class="buttons">
            <button type="button" aria-disabled={action.isBusy} onClick={() => action.isBusy || close()}>
              {made ? 'Done' : 'Cancel'}
            </button>
            {!made && (
              <button type="submit" class="primary" aria-disabled={action.isBusy}>
                Make it
              </button>
            )}
          </div>
        </form>
      )}
    </Dialog>
  );
}

const columnsOf = (mayRevoke: (token: ApiToken) => boolean, ask: (token: ApiToken) => void): Column<ApiToken>[] => [
  { title: 'Name', cell: ({ name }) => <span title={name ?? ''}>{name}</span> },
  { title: 'Owner', cell: ({ owner }) => <span title={owner}>{owner}</span> },
  { title: 'Id', width: '8.5rem', cell: ({ id }) => <code>{id}</code> },
  { title: 'Created', width: '7.5rem', cell: ({ created }) => <Ago ms={Date.parse(created)} /> },
  {
    title: 'Last used',
    width: '7.5rem',
    cell: ({ last_used: used }) => (used ? <Ago ms={Date.parse(used)} /> : 'Never'),
  },
  { title: 'Expires', width: '12rem', cell: ({ expires }) => <time dateTime={expires}>{momentText(expires)}</time> },
  {
    title: 'Actions',
    width: '6.5rem',
    cell: (token, tabIndex) =>
      mayRevoke(token) && (
        <button type="button" tabIndex={tabIndex} aria-label={`Revoke ${token.name}`} onClick={() => ask(token)}>
          Revoke
        </button>
      ),
  },
];

export function TokensPage({ query }: { query: URLSearchParams }): JSX.Element {
  const now = useShared(session);
  const answer = useRunner<ApiToken[]>('tokens.list', {}, { everyMs: 15_000 });
  const [isMaking, setMaking] = useState(false);
  const [doomed, setDoomed] = useState<ApiToken>();
  const may = useMay();
  const mayRevoke = ({ owner }: ApiToken): boolean =>
    may.runner('tokens.revoke') || (now.state === 'in' && owner === `${now.login.eauth}/${now.login.user}`);
  const fits = textFilterOf(query);
  const tokens = answer.data?.filter(({ name, owner, id }) => fits(name ?? '', owner, id)) ?? [];

  return (
    <>
      <PageHeading title="API tokens" />
      <div class="toolbar">
        <button type="button" class="primary" onClick={() => setMaking(true)}>
          New token
        </button>
        <TextFilter label="Find a name or owner" />
      </div>
      <Loaded query={answer}>
        {(all) =>
          tokens.length > 0 ? (
            <LongTable
              label="API tokens"
              items={tokens}
              columns={columnsOf(mayRevoke, setDoomed)}
              keyOf={({ id }) => id}
            />
          ) : (
            <Empty title={all.length > 0 ? 'No token matches this filter' : 'No API tokens'}>
              A token lets a script use the API with your rights, and without your password.
            </Empty>
          )
        }
      </Loaded>
      {isMaking && now.state === 'in' && (
        <NewToken login={now.login} onMade={answer.reload} onClose={() => setMaking(false)} />
      )}
      {doomed && (
        <Confirmation
          title={`Revoke the token ${doomed.name}?`}
          verb="Revoke"
          isHarmful
          act={() => runner('tokens.revoke', { id: doomed.id }).then(answer.reload)}
          onClose={() => setDoomed(undefined)}
        >
          <p>Whatever uses this token of {doomed.owner} is refused from now on. Jobs that it has started go on.</p>
        </Confirmation>
      )}
    </>
  );
}
