import type { Target } from '../target.ts';

export function listTarget(expression: string | readonly string[]): Target {
  const written = typeof expression === 'string' ? expression.split(',') : expression;
  const ids = new Set(written.map((id) => id.trim()).filter((id) => id !== ''));
  return { ids: [...ids], matches: ({ id }) => ids.has(id) };
}
