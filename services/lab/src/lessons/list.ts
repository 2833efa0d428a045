/** Each lesson and the question that it answers. This file imports nothing, so that the console can use it too. */
export const LESSONS = {
  lru: 'What does a full cache throw away, and how large should it be?',
  'replica-lag': 'You rename a product. Why does search still show the old name?',
  ring: 'A cache node joins. How many keys have to move?',
  lock: 'What does it take to make a lock out of Redis?',
  fencing: 'With a lock around every purchase, can you still oversell?',
  stampede: 'A hot page expires. How many queries reach the database?',
  'stale-fill': 'Every edit deletes the cached page. How can a reader still get the old one?',
};

export type LessonName = keyof typeof LESSONS;
export const LESSON_NAMES = Object.keys(LESSONS) as LessonName[];
