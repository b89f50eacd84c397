import { choiceOf } from './route.ts';
import { SharedValue } from './shared-value.ts';

export const THEMES = ['system', 'light', 'dark'] as const;
type Theme = (typeof THEMES)[number];

const STORED_AS = 'saltern-theme';

export const theme = new SharedValue<Theme>('system');

export function setTheme(name: string | null): void {
  theme.set(choiceOf(name, THEMES) ?? 'system');
  document.documentElement.dataset.theme = theme.value;
  localStorage.setItem(STORED_AS, theme.value);
}

export const restoreTheme = (): void => setTheme(localStorage.getItem(STORED_AS));
