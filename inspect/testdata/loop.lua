local sum = 0.25
for i = 1, 200 do
  if i > 150 then
    sum = sum - 0.5
  end
  sum = sum + i
end
return sum
