const NOTICE =
  '<!-- biome-ignore-all format: made by `npm run reference` from the schemas in the code; do not edit -->';

const cell = (text) => text.replaceAll('|', '\\|').replace(/\s*\n\s*/g, ' ');

export const page = (title, ...parts) => `${[NOTICE, `# ${title}`, ...parts].join('\n\n')}\n`;
export const fenced = (language, text) => `\`\`\`${language}\n${text.trim()}\n\`\`\``;
export const table = (headings, rows) =>
  [headings, headings.map(() => '---'), ...rows].map((cells) => `| ${cells.map(cell).join(' | ')} |`).join('\n');
