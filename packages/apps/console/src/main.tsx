import { type JSX, render } from 'preact';
import { resumeSession, session } from './api/session.ts';
import { Frame } from './frame.tsx';
import { LoginPage } from './pages/login.tsx';
import { followAddress } from './state/route.ts';
import { keepScrollPositions } from './state/scroll.ts';
import { useShared } from './state/shared-value.ts';
import { restoreTheme } from './state/theme.ts';

function Console(): JSX.Element | null {
  const now = useShared(session);
  if (now.state === 'unknown') return null;
  return now.state === 'in' ? <Frame login={now.login} /> : <LoginPage hasEnded={now.hasEnded ?? false} />;
}

restoreTheme();
keepScrollPositions();
followAddress();
void resumeSession();
render(<Console />, document.getElementById('console') as HTMLElement);
