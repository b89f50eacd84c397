import type { Totals } from '@saltern/overview';
import type { JSX } from 'preact';
import { useEffect, useLayoutEffect, useRef } from 'preact/hooks';
import { outage, watchContact } from './api/contact.ts';
import { followEvents, isLive } from './api/events.ts';
import { type Login, logOut } from './api/session.ts';
import { AuditPage } from './pages/audit.tsx';
import { DriftPage } from './pages/drift.tsx';
import { FleetPage } from './pages/fleet.tsx';
import { HomePage } from './pages/home/page.tsx';
import { JobPage } from './pages/job/page.tsx';
import { JobsPage, RolloutsPage } from './pages/jobs.tsx';
import { KeysPage } from './pages/keys.tsx';
import { MinionPage } from './pages/minion/page.tsx';
import { PackagesPage } from './pages/packages.tsx';
import { PlansPage } from './pages/plans/list.tsx';
import { NewPlanPage } from './pages/plans/new.tsx';
import { PlanPage } from './pages/plans/page.tsx';
import { RunPage } from './pages/run/page.tsx';
import { RunsPage } from './pages/runs/list.tsx';
import { RunnerJobPage } from './pages/runs/page.tsx';
import { TokensPage } from './pages/tokens.tsx';
import { useAction } from './parts/confirmation.tsx';
import { Empty, OutageNotice, Problem } from './parts/notices.tsx';
import { PageHeading } from './parts/page-heading.tsx';
import { numeral } from './parts/wording.ts';
import { useMay } from './rights.ts';
import { addressOf, type Route, route } from './state/route.ts';
import { useShared } from './state/shared-value.ts';
import { setTheme, THEMES, theme } from './state/theme.ts';
import { useRunner } from './state/use-query.ts';

function Page({ page, subject, query }: Route): JSX.Element {
  if (page === 'overview') return <HomePage />;
  if (page === 'drift') return <DriftPage query={query} />;
  if (page === 'packages') return <PackagesPage query={query} />;
  if (page === 'fleet') return subject ? <MinionPage id={subject} query={query} /> : <FleetPage query={query} />;
  if ((page === 'jobs' || page === 'rollouts') && subject) return <JobPage jid={subject} query={query} />;
  if (page === 'jobs') return <JobsPage query={query} />;
  if (page === 'rollouts') return <RolloutsPage query={query} />;
  if (page === 'audit') return <AuditPage query={query} />;
  if (page === 'tokens') return <TokensPage query={query} />;
  if (page === 'run') return <RunPage subject={subject} query={query} />;
  if (page === 'plans' && subject === 'new') return <NewPlanPage />;
  if (page === 'plans') return subject ? <PlanPage id={subject} query={query} /> : <PlansPage />;
  if (page === 'runs') return subject ? <RunnerJobPage jid={subject} /> : <RunsPage query={query} />;
  if (page === 'keys') return <KeysPage query={query} />;
  return (
    <>
      <PageHeading title="No such page" />
      <Empty title="The console has no page at this address">
        <a href={addressOf('fleet')}>Go to the fleet</a>
      </Empty>
    </>
  );
}

function Sections({ current }: { current: string }): JSX.Element {
  const refresh = { on: /^salt\/(auth|key|batch\/\d+\/(new|done))$/, everyMs: 15_000 };
  const { data } = useRunner<Totals>('overview.totals', {}, refresh);
  const may = useMay();
  const link = (page: string, label: string, count = 0, meaning = ''): JSX.Element => (
    <a href={addressOf(page)} aria-current={page === current ? 'page' : undefined}>
      {label}{' '}
      {count > 0 && (
        <span class="badge">
          {numeral(count)} <span class="unseen">{meaning}</span>
        </span>
      )}
    </a>
  );
  return (
    <nav aria-label="Sections">
      {link('overview', 'Overview')}
      {link('fleet', 'Fleet')}
      {link('drift', 'Drift')}
      {may.runner('inventory.packages') && link('packages', 'Packages')}
      {may.run && link('run', 'Run')}
      {link('plans', 'Plans')}
      {link('jobs', 'Jobs')}
      {link('rollouts', 'Rollouts', data?.rollouts, 'under way')}
      {link('runs', 'Orchestrations')}
      {link('keys', 'Keys', data?.pending_keys, 'pending')}
      {link('tokens', 'Tokens')}
      {may.runner('audit.search') && link('audit', 'Audit')}
    </nav>
  );
}

function Liveness(): JSX.Element {
  const [hasEvents, isCutOff] = [useShared(isLive), useShared(outage)];
  if (isCutOff) return <span class="liveness bad">No contact</span>;
  return hasEvents ? (
    <span class="liveness good">Live</span>
  ) : (
    <span class="liveness idle" title="No events arrive, so pages refresh every few seconds.">
      Polling
    </span>
  );
}

function ThemeChoice(): JSX.Element {
  return (
    <select
      aria-label="Theme"
      title="Theme"
      value={useShared(theme)}
      onChange={(event) => setTheme(event.currentTarget.value)}
    >
      {THEMES.map((name) => (
        <option key={name}>{name}</option>
      ))}
    </select>
  );
}

/** `/` goes to the page's filter. */
function onShortcut(event: KeyboardEvent): void {
  const filter = document.querySelector<HTMLInputElement>('main input');
  if (event.key !== '/' || (event.target as Element).matches('input, textarea') || !filter) return;
  event.preventDefault();
  filter.focus();
  filter.select();
}

export function Frame({ login }: { login: Login }): JSX.Element {
  const place = useShared(route);
  const main = useRef<HTMLElement>(null);
  const leaving = useAction({ isRepeatable: true });
  const pageKey = `${place.page}/${place.subject}`;
  useEffect(followEvents, []);
  useEffect(watchContact, []);
  useEffect(leaving.forget, [pageKey]);
  useLayoutEffect(() => {
    addEventListener('keydown', onShortcut);
    return () => removeEventListener('keydown', onShortcut);
  }, []);
  // The link that led here is gone, and a screen reader should begin at the new page.
  useLayoutEffect(() => main.current?.focus(), [pageKey]);
  return (
    <>
      <header class="bar">
        <button type="button" class="skip" onClick={() => main.current?.focus()}>
          Skip to the page
        </button>
        <span class="brand">Saltern</span>
        <Sections current={place.page} />
        <Liveness />
        <ThemeChoice />
        <span class="user">{login.user}</span>
        <button type="button" aria-disabled={leaving.isBusy} onClick={() => leaving.run(logOut)}>
          {leaving.isBusy ? 'Logging out…' : 'Log out'}
        </button>
      </header>
      <div class="outage">
        <OutageNotice />
      </div>
      <main ref={main} tabIndex={-1}>
        <Problem fault={leaving.fault}>You may still be logged in.</Problem>
        <Page key={pageKey} {...place} />
      </main>
    </>
  );
}
