//! Portent's virtual link, test rig, scenario runner and command-line tool.
