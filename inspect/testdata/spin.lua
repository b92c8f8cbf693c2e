local function inner(x)
  return 1 / (1 + 1 / (2 + 1 / (3 + 1 / (4 + x)))) -- </script><img src=x> <!--
end

local function outer(x)
  for _ = 1, 1e5 do
    x = inner(x)
  end
  return x
end

local stop = os.clock() + 0.2
repeat assert(pcall(outer, 0.5)) until os.clock() > stop
