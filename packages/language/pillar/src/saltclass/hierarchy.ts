import type { Value } from '@saltern/values';
import type { Layer } from './layers.ts';

export interface Include {
  readonly name: string;
  /** The file that says it, or `default_classes`. */
  readonly from: string;
}

/** The node or a class, once its file has been read. */
export interface Member extends Layer {
  readonly name: string;
  readonly includes: readonly Include[];
  /** Why it could not be read. It then counts as empty until the whole tree has been visited. */
  readonly fault?: Error;
}

/** The classes that have been visited, by name; `null` for one without a file. */
export type Classes = ReadonlyMap<string, Member | null>;

export interface Hierarchy {
  /** In merge order: what a member includes comes before it, and the node last. */
  readonly members: readonly Member[];
  /** What the node includes, each class as its name or as `{name: what it includes}`. */
  readonly outline: Value[];
  /** Missing classes and cycles, in the order met. */
  readonly doubts: readonly string[];
}

interface Frame {
  readonly member: Member;
  readonly outline: Value[];
  next: number;
}

/** Walks the includes depth first, without recursion, since a chain of classes may be of any length. */
export function arrange(node: Member, classes: Classes): Hierarchy {
  const members: Member[] = [];
  const doubts: string[] = [];
  const outline: Value[] = [];
  const isOpen = new Map<Member, boolean>();
  const stack: Frame[] = [{ member: node, outline, next: 0 }];
  for (let frame = stack.at(-1); frame; frame = stack.at(-1)) {
    const include = frame.member.includes[frame.next++];
    if (!include) {
      const { name } = frame.member;
      stack.pop();
      members.push(frame.member);
      isOpen.set(frame.member, false);
      stack.at(-1)?.outline.push(frame.outline.length > 0 ? new Map([[name, frame.outline]]) : name);
      continue;
    }
    const member = classes.get(include.name);
    if (member === null) doubts.push(`${include.from}: class '${include.name}' not found`);
    if (!member) continue;
    if (isOpen.get(member)) {
      const circle = stack.slice(stack.findLastIndex((open) => open.member === member));
      doubts.push(`class cycle: ${circle.map((open) => open.member.name).join(' -> ')} -> ${member.name}`);
    }
    if (isOpen.has(member)) frame.outline.push(member.name);
    else {
      isOpen.set(member, true);
      stack.push({ member, outline: [], next: 0 });
    }
  }
  return { members, outline, doubts };
}
