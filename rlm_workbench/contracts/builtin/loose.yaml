name: loose
