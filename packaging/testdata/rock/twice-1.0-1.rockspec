package = "twice"
version = "1.0-1"
source = {url = "."}
build = {type = "builtin", modules = {twice = "twice.c"}}
